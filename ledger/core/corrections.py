"""A fact that is set directly: what may be set, and the entry that stands for it among the messages."""

from typing import Literal

from language.identifiers import BLOT, blot
from language.placing import place
from language.sensitive import listed
from language.tokens import split
from language.vocabulary import Vocabulary
from ledger.core.admission import barred
from ledger.core.clock import millis
from ledger.core.ids import digest
from ledger.core.records import DIRECT, Entry, Sighting
from ledger.core.retention import Retention
from schemas.events import SetFact
from schemas.reading import Topic

Cause = Literal["invalid", "not_stored", "topic_unfit"]


class SetRefused(Exception):
    """Nothing was kept. The reason holds nothing that was sent.

    `invalid` is the fault of the key, value or person; `not_stored` follows from the shopper's commands or
    the shop's policy; and `topic_unfit` is for an operator to mend.
    """

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


def cleaned(command: SetFact) -> SetFact:
    """Spelled as a verified value is, and without its identifiers."""

    def clean(words: str) -> str:
        return " ".join(blot(words).replace(BLOT, " ").lower().split())

    person = command.person and (clean(command.person) or BLOT)
    return command.model_copy(update={"value": clean(command.value) or BLOT, "person": person})


def check(command: SetFact, vocabulary: Vocabulary) -> None:
    """Raises `SetRefused` for a cleaned command that could become neither a fact nor a prompt."""
    key, value, person = command.key, command.value, command.person
    if key not in vocabulary.keys:
        raise SetRefused("invalid", f"key: must be one of {', '.join(sorted(vocabulary.keys))}")
    if person and (BLOT in blot(person) or not place(vocabulary, "person", person)):
        raise SetRefused("invalid", "person: must be a relationship, with or without a name, as in niece")
    if key == "household" and not person:
        raise SetRefused("invalid", "person: is needed, as household is the age of someone else")
    if BLOT in blot(value):
        raise SetRefused("invalid", "value: is an identifier, such as a phone number, and is never stored")
    systems = vocabulary.keys[key].systems
    negative = systems and value.startswith("-")
    if negative or not (place(vocabulary, key, value) or (_topic(value) and not systems)):
        why = (
            "cannot be read as one" if systems else "is not in the vocabulary, so it could never be published"
        )
        raise SetRefused("invalid", f"value: this {key} {why}")


def entry_of(command: SetFact) -> Entry:
    """As a message that says just this would be, once it is read and its text has gone."""
    if command.at is None:
        raise ValueError("a command must be stamped before it is applied")
    at, command = millis(command.at), cleaned(command)
    claim = Sighting(
        key=command.key,
        value=command.value,
        start=0,
        end=len(command.value),
        person=command.person,
        stated=True,
        standalone=True,
        topic=_topic(command.value),
        model="set",
        verifier=0,
    )
    key = digest(DIRECT, str(at), claim.key, claim.value, claim.person or "", length=12)
    return Entry(key=key, id=DIRECT, at=at, read="", claims=[claim])


def obstacle(entry: Entry, retention: Retention) -> str | None:
    """Why it may not be held, if it may not."""
    controls, policy, [claim] = retention.controls, retention.policy, entry.claims
    if reason := barred(controls, None, entry.at, retention.now - policy.periods.evidence):
        return {"paused": "the shopper is paused", "erased": "the shopper's erase covers its time"}.get(
            reason, "it has expired"
        )
    if policy.opt_in and controls.paused_at(entry.at, at_first=True):
        return "the shopper has not opted in"
    if claim.person and not policy.keep_people:
        return "this shop keeps nothing about other people"
    if claim.topic and policy.sensitive == "drop":
        return "this shop keeps no sensitive topic"
    return (
        None if retention.keeps(entry, claim) else "it was declined or forgotten, or its prompt has expired"
    )


def _topic(value: str) -> Topic | None:
    return next((topic for _, topic in listed(split(value))), None)
