"""Fills in the form from a tagged session."""

from typing import Any

from extractors.compact.spans import Span, Tagged
from schemas.reading import Reading

# The verifier can drop a false fact but cannot add a missed one.
_LEAST_FOR_A_FACT = 0.4
# It cannot tell a wrong edge ("hercules mixer that"). So a doubtful fact is only implied, and needs a second
# sighting; and a doubtful person, who would count at once, is left out.
_SURE_FACT = 0.7
_SURE_PERSON = 0.6
# Nothing checks a sensitive flag, and a needless one puts a poor question to the shopper.
_LEAST_FOR_A_FLAG = 0.7

Fields = dict[str, Any]


def fill(tagged: Tagged) -> Reading:
    """Each value is a span, so none can be invented."""
    named = [span for span in tagged.spans("who") if tagged.certainty("who", span) >= _SURE_PERSON]
    people = [span for span in named if span.kind == "person"]
    facts: dict[str | None, dict[tuple[str, str, bool], Fields]] = {None: {}}
    facts |= {person.value: {} for person in people}
    for span in tagged.spans("fact", _LEAST_FOR_A_FACT):
        person = None
        if tagged.choice("anothers", span) == "yes" and not (
            person := tagged.linked("subject", span, people)
        ):
            continue
        stance = tagged.choice("stance", span)
        retracted = stance == "retracted"
        fact = facts[person.value if person else None].setdefault(
            (span.kind, span.value, retracted),
            {"key": span.kind, "value": span.value, "retracted": retracted},
        )
        if retracted or (stance == "stated" and tagged.certainty("fact", span) >= _SURE_FACT):
            fact["confidence"] = "stated"
    flags = {span.value: span.kind for span in tagged.spans("sensitive", _LEAST_FOR_A_FLAG)}
    return Reading.model_validate(
        {
            "intents": _intents(tagged, named),
            "shopperFacts": list(facts.pop(None).values()),
            "people": [{"person": person, "facts": list(own.values())} for person, own in facts.items()],
            "sensitive": [{"topic": topic, "value": value} for value, topic in flags.items()],
        }
    )


def _intents(tagged: Tagged, named: list[Span]) -> list[Fields]:
    """One intent for each product and recipient, however often they were typed."""
    spans = tagged.spans("intent")
    products = _products(spans)
    intents: dict[tuple[str, str, str | None], Fields] = {}
    intent_of: dict[Span, Fields] = {}
    for product in products:
        recipient = tagged.choice("recipient", product)
        who = tagged.linked("recipient", product, named) if recipient == "someone_else" else None
        person = who.value if who else None
        intent_of[product] = intent = intents.setdefault(
            (product.value, recipient, person), {"product": product.value, "for": recipient, "person": person}
        )
        if tagged.choice("corrected", product) == "yes":
            intent["corrected"] = True
    for span in spans:
        if span in intent_of and span.kind != "brands":
            continue
        if owner := span if span in intent_of else tagged.linked("product", span, products):
            field = "attributes" if span.kind == "name" else span.kind
            if field == "budget":
                intent_of[owner][field] = span.value
            elif span.value not in (values := intent_of[owner].setdefault(field, [])):
                values.append(span.value)
    return list(intents.values())


def _products(spans: list[Span]) -> list[Span]:
    """Where a message has no kind of product, a name stands in; in a session with neither, a brand."""
    typed = {span.message for span in spans if span.kind == "product"}
    names = {
        span.message: span for span in reversed(spans) if span.kind == "name" and span.message not in typed
    }
    products = [span for span in spans if span.kind == "product" or names.get(span.message) is span]
    return products or [span for span in spans if span.kind == "brands"][:1]
