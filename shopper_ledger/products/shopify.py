"""What the columns of Shopify's product CSV mean, under their old names and their new."""

import re

from shopper_ledger.feeds.paths import folded
from shopper_ledger.products.rows import BadRow, Row
from shopper_ledger.products.variants import Stock, Variant, department

_HANDLE = ("Handle", "URL handle")
_PRICE = ("Variant Price", "Price")
_TRACKER = ("Variant Inventory Tracker", "Inventory tracker")
_QUANTITY = ("Variant Inventory Qty", "Inventory quantity")
_POLICY = ("Variant Inventory Policy", "Continue selling when out of stock")

_IS_PUBLISHED = {"": True, "true": True, "false": False}
_IS_ACTIVE = {"": True, "active": True, "draft": False, "archived": False, "unlisted": False}
_WHEN_NONE_LEFT = {"": Stock.OUT, "deny": Stock.OUT, "continue": Stock.BACKORDER}
_WHEN_NONE_LEFT |= {"false": Stock.OUT, "true": Stock.BACKORDER}
_WHOLE_NUMBER = re.compile(r"'?(-?)(\d[\d,]*)(\.0+)?")


def is_header(names: list[str]) -> bool:
    """A Google feed that was made from an export may still have the handles."""
    is_ours = _has(names, (*_HANDLE, "Variant Price", "Option1 Value"))
    return is_ours and "title" in names and not {"id", "availability"} <= {*names}


def group(row: Row) -> str:
    """Shopify makes a missing handle from the title."""
    if name := row.get(*_HANDLE) or "-".join(re.findall(r"\w+", row.get("Title").lower())):
        return name
    raise BadRow(row.line, "has neither a Handle nor a Title.")


class Export:
    def __init__(self, names: list[str]) -> None:
        self._says_what_is_tracked = _has(names, _TRACKER)

    def variants(self, rows: list[Row]) -> list[Variant]:
        """None of a product that the shop does not show. One row speaks for the product as a whole."""
        head = next((row for row in rows if row.get("Title")), None)
        if head is None:
            raise rows[0].refusal(_HANDLE, "No row with that handle has a Title.")
        is_published = head.choice(_IS_PUBLISHED, "Published", "Published on online store")
        if not (head.choice(_IS_ACTIVE, "Status") and is_published):
            return []
        audience = head.get("Google Shopping / Gender"), head.get("Google Shopping / Age group")
        metafields = {name[:-1]: cells[0].split(";") for name, cells in head.cells.items() if ":" in name}
        whole = Variant(
            title=head.get("Title"),
            description=head.get("Body (HTML)", "Description"),
            brand=head.get("Vendor"),
            categories=head.categories("Product Category", "Type"),
            features=[],
            details=[],
            options={},
            labels={
                "Department": department(*audience),
                "Tags": head.get("Tags").split(","),
                **metafields,
            },
            price=None,
            stock=Stock.UNKNOWN,
        )
        # The other rows only add images.
        sold = [row for row in rows if row.get("Option1 Value", *_PRICE)] or [head]
        return [
            whole._replace(options=_options(head, row), price=row.price(*_PRICE)[0], stock=self._stock(row))
            for row in sold
        ]

    def _stock(self, row: Row) -> Stock:
        if self._says_what_is_tracked and not row.get(*_TRACKER):
            return Stock.IN
        # The export of a shop with several locations has no quantities.
        if not (quantity := row.get(*_QUANTITY)):
            return Stock.UNKNOWN
        if not (number := _WHOLE_NUMBER.fullmatch(quantity)):
            raise row.refusal(_QUANTITY, "It must be a whole number.")
        return Stock.IN if not number[1] and number[2].strip("0,") else row.choice(_WHEN_NONE_LEFT, *_POLICY)


def _options(head: Row, row: Row) -> dict[str, str]:
    pairs = [(head.get(f"Option{n} Name") or f"Option {n}", row.get(f"Option{n} Value")) for n in (1, 2, 3)]
    return {name: value for name, value in pairs if value not in ("", "Default Title")}


def _has(names: list[str], wanted: tuple[str, ...]) -> bool:
    return any(folded(name) in names for name in wanted)
