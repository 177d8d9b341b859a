"""The standing effect of a shopper's commands, the same in whatever order they came."""

from bisect import bisect_right
from typing import Literal

from pydantic import Field

from ledger.core.clock import COMMAND_LIFE, DAY, millis
from ledger.core.ids import JOINT, digest
from ledger.core.records import Record
from schemas.events import Command, Consent, Erase, Forget, Hide, Pause, Resume


class Controls(Record):
    """Stamps and digests only: after an erase this record is the marker, and must tell nothing."""

    v: Literal[1]
    erased: int = 0
    switches: list[tuple[int, bool]] = Field(default_factory=list)
    """Pauses (true) and resumes in time order. At the same stamp the pause wins."""
    hidden: dict[str, int] = Field(default_factory=dict)
    forgotten: dict[str, int] = Field(default_factory=dict)
    declined: dict[str, int] = Field(default_factory=dict)
    accepted: list[tuple[str, int]] = Field(default_factory=list)

    def after(self, command: Command, now: int, life: int = COMMAND_LIFE) -> "Controls":
        """These controls with one more command. Equal to them where it is a repeat or out of date."""
        if command.at is None:
            raise ValueError("a command must be stamped before it is applied")
        at, new = millis(command.at), self.model_copy(deep=True)
        match command:
            case Erase():
                new.erased = max(new.erased, at)
            case Hide():
                _keep_latest(new.hidden, _target(command.session_id, command.message_id), at)
            case Forget():
                for part in command.fact_id.split(JOINT):
                    _keep_latest(new.forgotten, digest(part), at)
            case Consent(accept=True):
                new.accepted = sorted({*new.accepted, (digest(command.prompt_id), at)})
            case Consent():
                _keep_latest(new.declined, digest(command.prompt_id), at)
            case Pause() | Resume():
                new.switches = sorted({*new.switches, (at, isinstance(command, Pause))})
        new.drop_spent(now - life)
        return new

    def drop_spent(self, before: int) -> None:
        horizon = max(self.erased, before)
        self.hidden = {target: at for target, at in self.hidden.items() if at > horizon}
        self.forgotten = {target: at for target, at in self.forgotten.items() if at > horizon}
        self.declined = {target: at for target, at in self.declined.items() if at > self.erased}
        self.accepted = [(target, at) for target, at in self.accepted if at > self.erased]
        # The last switch before the horizon still says whether the shopper is paused after it.
        self.switches = self.switches[max(bisect_right(self.switches, (horizon, True)) - 1, 0) :]

    @property
    def paused(self) -> bool:
        return bool(self.switches) and self.switches[-1][1]

    @property
    def last_stamp(self) -> int:
        stamps = [*self.hidden.values(), *self.forgotten.values(), *self.declined.values()]
        return max([self.erased, *stamps, *(at for at, _ in self.switches), *(at for _, at in self.accepted)])

    @property
    def epoch(self) -> str:
        """Changes with each new command that deletes typed words, and so ends the open conversations."""
        return digest(str([self.erased, sorted(self.hidden.items()), sorted(self.declined.items())]))

    def paused_at(self, at: int, *, at_first: bool = False) -> bool:
        index = bisect_right(self.switches, (at, True))
        return self.switches[index - 1][1] if index else at_first

    def hides_session(self, session_id: str | None) -> bool:
        return bool(self.hidden) and session_id is not None and _target(session_id, None) in self.hidden

    def hides_message(self, session_id: str | None, message_id: str, at: int) -> bool:
        if not self.hidden:
            return False
        # A message id is unique only within its session, so a bare "m1" must not hide next month's m1.
        if at <= self.hidden.get(_target(None, message_id), 0) + DAY:
            return True
        return session_id is not None and _target(session_id, message_id) in self.hidden

    def forgot(self, fact_id: str, at: int) -> bool:
        return at <= self.forgotten.get(digest(fact_id), 0)

    def refused(self, prompt_id: str) -> bool:
        return digest(prompt_id) in self.declined

    def consented(self, prompt_id: str, *, before: int) -> bool:
        """Accepted in time, and not forgotten since."""
        target = digest(prompt_id)
        since = self.forgotten.get(target, 0)
        return any(other == target and since < at < before for other, at in self.accepted)


def _target(session_id: str | None, message_id: str | None) -> str:
    return digest(session_id or "", message_id or "")


def _keep_latest(stamps: dict[str, int], target: str, at: int) -> None:
    stamps[target] = max(at, stamps.get(target, 0))
