"""Routes that show a shopper's ledger, and that take their commands."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Path
from pydantic import BeforeValidator, Discriminator

from ledger.store.table import Table
from schemas.events import Command, Erase, Hide, Id, Message, is_placeholder, with_plain_type
from schemas.private import Explanation, Export, Prompt
from schemas.profile import Profile
from shopper_ledger.api.access import Access
from shopper_ledger.api.conversations import Conversations
from shopper_ledger.api.outbox import Outbox
from shopper_ledger.api.problems import Refusal, documented

# `:path`, because a server decodes %2F before it routes, and ids such as gid://shop/Customer/7 are common.
_SHOPPER = "/shoppers/{shopperId:path}"
_ShopperId = Annotated[Id, Path(alias="shopperId", description="Percent-encoded.")]
_EXAMPLE = {"type": "forget", "shopperId": "u42", "factId": "3f2a9c41d07be615"}
_Command = Annotated[
    Annotated[Command, Discriminator("type"), BeforeValidator(with_plain_type)], Body(examples=[_EXAMPLE])
]


def routes(
    table: Table, outbox: Outbox, conversations: Conversations | None, access: Access, *, publish: bool
) -> APIRouter:
    router = APIRouter(tags=["Shoppers"], responses=documented(500, 503))
    reader, admin = [Depends(access.reader)], [Depends(access.admin)]

    @router.get(f"{_SHOPPER}/profile", dependencies=reader, responses=documented(404))
    async def profile(shopper_id: _ShopperId) -> Profile:
        """The document at `ledger:<shopperId>`. 404 `no_profile` where nothing is held, and for a guest."""
        found = None if is_placeholder(shopper_id) else await table.profile(shopper_id)
        if found is None:
            raise Refusal(404, "no_profile", "There is no ledger for this shopper.")
        return found

    @router.get(f"{_SHOPPER}/explanation", dependencies=admin)
    async def explanation(shopper_id: _ShopperId) -> Explanation:
        """The typed words behind each entry, and what the verifier dropped. Spans count code points."""
        return await table.explain(shopper_id, datetime.now(UTC))

    @router.get(f"{_SHOPPER}/prompts", dependencies=admin)
    async def prompts(shopper_id: _ShopperId) -> list[Prompt]:
        """The "should I remember this?" questions that wait. Answer one with a `consent` command."""
        return (await table.explain(shopper_id, datetime.now(UTC))).prompts

    @router.get(f"{_SHOPPER}/export", dependencies=admin)
    async def export(shopper_id: _ShopperId) -> Export:
        """Everything held on the shopper."""
        return await table.export(shopper_id, datetime.now(UTC))

    @router.post("/commands", dependencies=admin, responses=documented(400, 413))
    async def command(command: _Command) -> Command:
        """Hide, forget, consent, erase, pause or resume. `shopperId` is required.

        On 200 it is kept in Kafka and has taken effect, and the answer is the command with its stamp.
        On 503, send it again.
        """
        if command.shopper_id is None:
            raise Refusal(422, "invalid", "shopperId: Field required")
        if conversations and isinstance(command, Erase | Hide):
            conversations.end_all(command.shopper_id)
        async with outbox.publisher() as publisher:
            return await publisher.submit(command, table)

    if publish:

        @router.post("/messages", dependencies=admin, status_code=202, responses=documented(400, 413))
        async def message(message: Message) -> None:
            """Put a search message on the input topic. A worker reads it shortly."""
            async with outbox.publisher() as publisher:
                await publisher.publish([message])

    return router
