"""How many shoppers have a fact of each key, and own each kind of thing. It shows no value."""

from collections import Counter
from collections.abc import Iterator

from pydantic import Field
from rich.console import RenderableType

from schemas.base import Shape
from schemas.profile import Profile
from shopper_ledger.bulk.rows import rows
from shopper_ledger.terminal import count, table

_PARTS = {
    "fact": "an active fact of their own",
    "candidate": "a candidate",
    "person": "someone they buy for",
    "brand": "a lasting brand",
    "consented": "a consented value",
    "nothing": "nothing",
}


class Coverage(Shape, frozen=False):
    """Each number counts shoppers."""

    shoppers: int = 0
    shoppers_with: Counter[str] = Field(default_factory=lambda: Counter(dict.fromkeys(_PARTS, 0)))
    by_key: Counter[str] = Field(default_factory=Counter)
    by_kind: Counter[str] = Field(default_factory=Counter)

    def add(self, profile: Profile) -> None:
        ledger, facts = profile.ledger, list(rows(profile))
        brands = ledger.brands.liked + ledger.brands.avoided
        lists = (ledger.facts, ledger.candidates, ledger.people, brands, ledger.consented)
        self.shoppers += 1
        self.shoppers_with.update(
            [part for part, held in zip(_PARTS, lists, strict=False) if held] or ["nothing"]
        )
        self.by_key.update({row["key"] for row in facts})
        self.by_kind.update({row.get("kind") or "unknown" for row in facts if row["key"] == "owns"})

    def view(self) -> Iterator[RenderableType]:
        def share(label: str, shoppers: int) -> tuple[str, str, str]:
            return label, f"{shoppers:,}", f"{shoppers / (self.shoppers or 1):.1%}"

        yield f"{count(self.shoppers, 'profile')}."
        for title, column, counts in [
            ("Shoppers", "With", [(_PARTS[part], number) for part, number in self.shoppers_with.items()]),
            ("Active facts, their own or a person's", "Key", self.by_key.most_common()),
            ("Things owned", "Kind", self.by_kind.most_common()),
        ]:
            yield table(title, (column, "Shoppers", "Share"), [share(*pair) for pair in counts])
