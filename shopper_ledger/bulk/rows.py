"""A profile as flat rows: one for each active fact, be it the shopper's or a person's, brand and habit."""

from collections.abc import Iterator
from typing import Any

from schemas.profile import LedgerFact, Profile

Row = dict[str, Any]
"""By column. One that does not apply is absent or None."""

COLUMNS: dict[str, object] = {
    "shopperId": str,
    "personId": str,
    "person": str,
    "name": str,
    **{field.alias or name: field.annotation for name, field in LedgerFact.model_fields.items()},
}
"""Each with its Python type."""


def rows(profile: Profile) -> Iterator[Row]:
    """Candidates must have no effect, and a consent is not for a spreadsheet, so neither has a row."""
    own, ledger = {"shopperId": profile.shopper_id}, profile.ledger
    yield from (own | fact.model_dump() for fact in ledger.facts)
    for key, brands in (("brandLiked", ledger.brands.liked), ("brandAvoided", ledger.brands.avoided)):
        yield from (own | {"key": key, "value": brand} for brand in brands)
    yield from (own | {"key": "prefers"} | habit.model_dump() for habit in ledger.habits)
    for person in ledger.people:
        whose = own | {"personId": person.id, "person": person.person, "name": person.name}
        yield from (whose | fact.model_dump() for fact in person.facts)
