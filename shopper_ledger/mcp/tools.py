"""The tools. None takes a shopper: a model can be talked into naming anyone."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict, Field

from copilot.memory.planner import MAX_CONVERSATION
from copilot.memory.service import HintsRequest, HintsResponse
from schemas.base import Shape
from schemas.events import Forget, Id, Message, OptionalId, SetFact, Text, Value
from schemas.profile import Profile
from shopper_ledger.api.operations import Operations
from shopper_ledger.api.problems import Refusal
from shopper_ledger.api.watch.audit import Caller


@dataclass(frozen=True)
class Grant:
    """Whom the tools act for, and what they may do besides reading."""

    operations: Operations
    shopper_id: str
    caller: Caller
    commands: bool
    messages: bool


class _Arguments(Shape):
    # Ignored, a `shopperId` would leave the model thinking that it had reached that shopper.
    model_config = ConfigDict(extra="forbid")


class _Search(_Arguments):
    query: Text = Field(description="The shopper's latest message, word for word.")
    conversation: list[Text] = Field(
        [], max_length=MAX_CONVERSATION, description="All their earlier messages in this chat, oldest first."
    )
    query_id: OptionalId = Field(None, description="The shop's id for this search, if it has one.")


class _Words(_Arguments):
    text: Text = Field(description="One message of the shopper's, word for word.")


class _Entry(_Arguments):
    fact_id: Id = Field(description="An `id` from get_profile, a hint's `factId`, or a brand's name.")


class _Fact(_Arguments):
    key: Id = Field(description="A key such as shoeSize, clothingSize, owns, pet, diet or brandAvoided.")
    value: Value = Field(description="In the shopper's own words, such as uk 9.")
    person: Value | None = Field(None, description="Whom it is about, such as niece; absent for the shopper.")


class Done(Shape):
    detail: str


async def get_hints(grant: Grant, search: _Search) -> HintsResponse:
    """What is remembered about the shopper that fills a gap in this search, such as their phone for a case.

    Call it before each product search. Use hints to order results, never to leave any out.
    `withheld` says why there are none; `ledger_unavailable` means that the memory could not be read.
    """
    return await grant.operations.hints(HintsRequest(shopper_id=grant.shopper_id, **dict(search)))


async def get_profile(grant: Grant, _: _Arguments) -> Profile:
    """All that is remembered about the shopper and the people they buy for, with the ids that forget takes.

    Use it when they ask what you know. For a search use get_hints, which knows when a fact does not apply.
    """
    profile = await grant.operations.profile(grant.shopper_id, grant.caller)
    profile = profile or Profile(shopper_id=grant.shopper_id)
    # Guesses must have no effect, and whatever a model reads has one.
    return profile.model_copy(update={"ledger": profile.ledger.model_copy(update={"candidates": []})})


async def record_message(grant: Grant, words: _Words) -> Done:
    """Hand over a message of the shopper's, so that lasting facts in it can be remembered.

    Send each of their messages once and in order, exactly as typed: never a summary or your own words.
    """
    await grant.operations.message(Message(shopper_id=grant.shopper_id, text=words.text))
    return Done(detail="It will be read shortly, unless the shopper has paused their memory.")


async def forget(grant: Grant, named: _Entry) -> Done:
    """Forget one fact, brand or person, when the shopper asks for that. It takes effect at once."""
    held = (await grant.operations.explanation(grant.shopper_id, grant.caller)).entries
    for entry in held:
        if entry.id == named.fact_id or (entry.status, entry.value.lower()) == (
            "brand",
            named.fact_id.lower(),
        ):
            await grant.operations.command(
                Forget(shopper_id=grant.shopper_id, fact_id=entry.id), grant.caller
            )
            return Done(detail=f"Forgot {entry.key} = {entry.value}.")
    raise Refusal(404, "no_entry", "Nothing has this id, so nothing was forgotten. get_profile has the ids.")


async def set_fact(grant: Grant, fact: _Fact) -> Done:
    """Set or correct one fact, when the shopper asks for that. Never set what you only infer.

    A new size replaces the old one. A thing is added to the others, so forget one that they no longer own.
    """
    await grant.operations.command(SetFact(shopper_id=grant.shopper_id, **dict(fact)), grant.caller)
    return Done(detail="It is set. A sensitive value is used only once the shopper accepts its prompt.")


class Tool(NamedTuple):
    run: Callable[[Grant, Any], Awaitable[Shape]]
    effect: Literal["reads", "adds", "replaces"]


def offered(grant: Grant) -> dict[str, Tool]:
    tools = [Tool(get_hints, "reads"), Tool(get_profile, "reads")]
    if grant.messages:
        tools += [Tool(record_message, "adds")]
    if grant.commands:
        tools += [Tool(forget, "replaces"), Tool(set_fact, "replaces")]
    return {tool.run.__name__: tool for tool in tools}
