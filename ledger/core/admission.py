"""Which messages may be stored at all."""

from typing import Literal

from language.identifiers import blot
from ledger.core.clock import millis
from ledger.core.controls import Controls
from ledger.core.ids import digest
from ledger.core.policy import Policy
from ledger.core.records import Arrival, message_name
from schemas.events import SHOPPER_ROLES, Command, Message, Resume, SetFact

Skipped = Literal["guest", "assistant", "hidden"]
Barred = Literal["expired", "erased", "paused", "hidden"]
Outcome = Literal["stored"] | Skipped | Barred

COMMAND_ROUNDS = range(3)


def round_of(event: Message | Command) -> int:
    """The order in which to apply events that are all at hand.

    A pause without its resume would delete what was typed since, and what was erased must never be stored.
    """
    return {Resume: 0, SetFact: 2, Message: 3}.get(type(event), 1)


def skipped(event: Message | Command) -> Skipped | None:
    """Why an event is counted and no more, judged on the event alone."""
    if event.shopper_id is None:
        return "guest"
    if not isinstance(event, Message):
        return None
    if event.role is not None and event.role not in SHOPPER_ROLES:
        return "assistant"
    return "hidden" if event.hidden else None


def barred(controls: Controls, session_id: str | None, at: int, horizon: int) -> Barred | None:
    """Why a message must leave no trace, whether it is new or already stored.

    Evidence from the `horizon` and before has expired.
    """
    if at <= horizon:
        return "expired"
    if at <= controls.erased:
        return "erased"
    if controls.paused_at(at):
        return "paused"
    return "hidden" if controls.hides_session(session_id) else None


def admit(message: Message, controls: Controls, policy: Policy, now: int) -> tuple[Outcome, Arrival | None]:
    """What becomes of a message, and what to hand to its history."""
    if message.at is None:
        raise ValueError("a message must have a time before it is stored")
    at = millis(message.at)
    if reason := skipped(message) or barred(controls, message.session_id, at, now - policy.periods.evidence):
        return reason, None
    if policy.opt_in and controls.paused_at(at, at_first=True):
        return "paused", None
    # Before any digest, against which a phone number could be guessed.
    message = message.model_copy(update={"text": blot(message.text)})
    message_id = message.message_id or digest(str(at), message.text)
    # In format 1 that digest was also the name of a message without an id, and such hides still hold.
    hidden = controls.hides_message(message.session_id, message_id, at)
    kept_id = message_id if hidden else message.message_id or ""
    # A hidden message keeps its place without its words: its neighbours must not be read as if it had
    # never been typed, and a session must not fall in two and count as two sightings. Its words must
    # never be stored, but the history needs them for a moment, to find the keystrokes that led to it.
    hidden = controls.hides_message(message.session_id, message_name(kept_id, at), at)
    arrival = Arrival(
        v=1,
        key=digest(message.session_id or "", message_id, str(at), message.text, length=12),
        session=message.session_id,
        id=kept_id,
        at=at,
        arrived=now,
        text=message.text,
    )
    return "hidden" if hidden else "stored", arrival
