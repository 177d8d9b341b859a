"""Sessions written as `message // next message`, with a model's reply in the compact form."""

from extractors.prompted.form import parse
from extractors.verifier import verify


def checked(session, reply):
    return verify(parse(reply), session.split(" // "), "scripted")


def facts(verified):
    """Each fact as (person, key, value, stance)."""
    return {
        (claim.person and claim.person.value, claim.key, claim.span.value, _stance(claim))
        for claim in verified.claims
        if claim.key not in ("person", "sensitive")
    }


def people(verified):
    return {claim.span.value for claim in verified.claims if claim.key == "person"}


def claimed(reply):
    """What `facts` gives if the whole reply holds."""
    reading = parse(reply)
    owners = [(None, reading.shopper_facts), *((each.person, each.facts) for each in reading.people)]
    return {
        (person, fact.key, fact.value, "retracted" if fact.retracted else fact.confidence)
        for person, found in owners
        for fact in found
    }


def rows(table):
    """The lines of a table, cut at `=>`."""
    return [tuple(map(str.strip, line.split("=>"))) for line in table.strip().splitlines()]


def _stance(claim):
    return "retracted" if claim.retracted else "stated" if claim.stated else "implied"
