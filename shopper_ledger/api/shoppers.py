"""Routes that show a shopper's ledger, and that take their commands."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Path, Request
from pydantic import BeforeValidator, Discriminator

from schemas.events import Command, Id, Message, with_plain_type
from schemas.private import Explanation, Export, Prompt
from schemas.profile import Profile
from shopper_ledger.api.access import Access
from shopper_ledger.api.operations import Operations
from shopper_ledger.api.problems import Refusal, documented

# `:path`, because a server decodes %2F before it routes, and ids such as gid://shop/Customer/7 are common.
_SHOPPER = "/shoppers/{shopperId:path}"
_ShopperId = Annotated[Id, Path(alias="shopperId", description="Percent-encoded.")]
_EXAMPLE = {"type": "forget", "shopperId": "u42", "factId": "3f2a9c41d07be615"}
_Command = Annotated[
    Annotated[Command, Discriminator("type"), BeforeValidator(with_plain_type)], Body(examples=[_EXAMPLE])
]


def routes(operations: Operations, access: Access, *, publish: bool) -> APIRouter:
    router = APIRouter(tags=["Shoppers"], responses=documented(500, 503))
    reader, admin = [Depends(access.reader)], [Depends(access.admin)]

    @router.get(f"{_SHOPPER}/profile", dependencies=reader, responses=documented(404))
    async def profile(shopper_id: _ShopperId, request: Request) -> Profile:
        """The document at `ledger:<shopperId>`. 404 `no_profile` where nothing is held, and for a guest."""
        found = await operations.profile(shopper_id, access.caller(request))
        if found is None:
            raise Refusal(404, "no_profile", "There is no ledger for this shopper.")
        return found

    @router.get(f"{_SHOPPER}/explanation", dependencies=admin)
    async def explanation(shopper_id: _ShopperId, request: Request) -> Explanation:
        """The typed words behind each entry, and what the verifier dropped. Spans count code points."""
        return await operations.explanation(shopper_id, access.caller(request))

    @router.get(f"{_SHOPPER}/prompts", dependencies=admin)
    async def prompts(shopper_id: _ShopperId, request: Request) -> list[Prompt]:
        """The "should I remember this?" questions that wait. Answer one with a `consent` command."""
        return (await operations.explanation(shopper_id, access.caller(request), "prompts")).prompts

    @router.get(f"{_SHOPPER}/export", dependencies=admin)
    async def export(shopper_id: _ShopperId, request: Request) -> Export:
        """Everything held on the shopper."""
        return await operations.export(shopper_id, access.caller(request))

    @router.post("/commands", dependencies=admin, responses=documented(400, 409, 413))
    async def command(command: _Command, request: Request) -> Command:
        """Hide, forget, consent, erase, pause, resume or set. `shopperId` is required.

        On 200 it is kept in Kafka and has taken effect, and the answer is the command with its stamp.
        On 503, send it again.
        """
        return await operations.command(command, access.caller(request))

    @router.post("/commands/preview", dependencies=admin, responses=documented(400, 409, 413))
    async def preview(command: _Command, request: Request) -> Explanation:
        """The explanation as it would be after this command, sent now. Nothing changes."""
        return await operations.preview(command, access.caller(request))

    if publish:

        @router.post("/messages", dependencies=admin, status_code=202, responses=documented(400, 413))
        async def message(message: Message) -> None:
            """Put a search message on the input topic. A worker reads it shortly."""
            await operations.message(message)

    return router
