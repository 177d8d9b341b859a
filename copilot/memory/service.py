"""What stands behind `POST /v1/hints`: the arm, one quick read of Redis, the plan and its exposure."""

from collections.abc import Callable
from datetime import UTC, datetime
from secrets import token_hex

from pydantic import Field, ValidationError
from redis.exceptions import RedisError

from copilot.memory.departments import departments
from copilot.memory.exposures import Exposure
from copilot.memory.planner import MAX_CONVERSATION, Hint, Reason, plan
from copilot.memory.reads import ProfileReads
from copilot.memory.rollout import Arm, Rollout
from ledger.core.ids import digest
from ledger.store.table import Table
from schemas.base import Shape
from schemas.events import OptionalId, ShopperId, Text
from schemas.profile import Profile

TIMEOUT_SECONDS = 0.1


class HintsRequest(Shape):
    """One search."""

    shopper_id: ShopperId = Field(None, description="Absent for a guest, who gets no hints.")
    query: Text
    conversation: list[Text] | None = Field(
        None, max_length=MAX_CONVERSATION, description="The shopper's earlier messages, oldest first."
    )
    query_id: OptionalId = Field(None, description="Your id for this search. Without one, we make one.")


class HintsResponse(Shape):
    """Hints may reorder results, and must never filter them."""

    arm: Arm
    hints: list[Hint] = []
    recipient_hints: list[Hint] = Field([], description="About the person whom the search names.")
    withheld: list[Reason] = []
    query_id: str = Field(description="Log it with this search's clicks and saves.")


class HintService:
    def __init__(
        self,
        table: Table,
        rollout: Rollout | None = None,
        log: Callable[[Exposure], None] | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
    ) -> None:
        """Off without a `rollout`. After `timeout` seconds of waiting for Redis, a search goes on plain."""
        self.rollout = rollout or Rollout()
        self.vocabulary = table.policy.vocabulary
        self._reads = ProfileReads(table.link, timeout)
        self._log = log
        if self.rollout.others != "off":
            # Now, so that the first search does not wait for the word lists.
            departments(self.vocabulary)

    async def hints(self, request: HintsRequest) -> HintsResponse:
        """It does not fail where Redis does."""
        return (await self.consult(request))[0]

    async def consult(self, request: HintsRequest) -> tuple[HintsResponse, Profile | None]:
        """The answer, and in the arm `on` the profile too, for a search that does its own planning."""
        shopper_id, query_id = request.shopper_id, request.query_id or token_hex(16)
        arm = self.rollout.arm(shopper_id)
        if shopper_id is None or arm == "off":
            reason: Reason = "off" if self.rollout.others == "off" else "guest"
            return HintsResponse(arm=arm, withheld=[reason], query_id=query_id), None
        # Every arm does the same work, so that they differ in their hints alone, and not in speed.
        now = datetime.now(UTC)
        failures: list[Reason] = []
        try:
            profile = await self._reads.profile(shopper_id)
        except (TimeoutError, RedisError, ValidationError):
            profile, failures = None, ["ledger_unavailable"]
        planned = plan(
            profile, request.query, request.conversation or (), now=now, vocabulary=self.vocabulary
        )
        if self._log:
            self._log(
                Exposure(
                    query_id=query_id,
                    shopper=digest("exposure", shopper_id),
                    arm=arm,
                    has_hint=bool(planned.hints or planned.recipient_hints),
                    share=self.rollout.share,
                    at=now,
                )
            )
        if arm != "on":
            return HintsResponse(arm=arm, withheld=[arm, *failures], query_id=query_id), None
        answer = HintsResponse(
            arm=arm,
            hints=planned.hints,
            recipient_hints=planned.recipient_hints,
            withheld=failures or planned.withheld,
            query_id=query_id,
        )
        return answer, profile
