"""What the attributes of a Google Merchant feed mean."""

import csv
import re
from datetime import UTC, datetime, time

from shopper_ledger.products.rows import BadRow, Row
from shopper_ledger.products.variants import Stock, Variant, department

_AVAILABILITY = {
    "": Stock.UNKNOWN,
    "in_stock": Stock.IN,
    "limited_availability": Stock.IN,
    "out_of_stock": Stock.OUT,
    "preorder": Stock.PREORDER,
    "backorder": Stock.BACKORDER,
    "build_to_order": Stock.BACKORDER,
    # Meta's catalogs share the format, and often the file.
    "available_for_order": Stock.BACKORDER,
    "discontinued": Stock.OUT,
}
_OPTIONS = {
    "Color": ("color", "colour"),
    "Material": ("material",),
    "Pattern": ("pattern",),
    "Size": ("size",),
}
_SALE_DATES = "sale_price_effective_date"
_NEXT_DETAIL = re.compile(r',(?=[^,:"]*:[^,:]*:)')


def is_header(names: list[str]) -> bool:
    return {"id", "title"} <= {*names}


def group(row: Row) -> str:
    if not row.get("id"):
        raise BadRow(row.line, "has an item with no id.")
    return row.get("item_group_id", "id")


def unpacked(row: Row) -> Row:
    """A text feed packs the values that XML repeats into one cell: `"a","b"`, or `section:name:value,…`."""
    highlights = [
        part
        for cell in row.all("product_highlight")
        for part in (
            next(csv.reader([" ".join(cell.split())], skipinitialspace=True)) if cell[0] == '"' else [cell]
        )
    ]
    details = [
        ": ".join(part.strip(' "') for part in detail.split(":", 2)[-2:])
        for cell in row.all("product_detail")
        for detail in _NEXT_DETAIL.split(cell)
    ]
    return Row(row.line, row.cells | {"producthighlight": highlights, "productdetail": details})


class Feed:
    def __init__(self, now: datetime, changes: list[float]) -> None:
        self._now, self._changes = now, changes
        self._currency = ""

    def variants(self, rows: list[Row]) -> list[Variant]:
        lines: dict[str, int] = {}
        for row in rows:
            if (name := row.get("id")) in lines:
                raise row.refusal(("id",), f"So is that on line {lines[name]}, and an id must be unique.")
            lines[name] = row.line
        # Some plugins add an item for the group itself, which is in stock whatever its variants are.
        if any(row.get("item_group_id") not in ("", row.get("id")) for row in rows):
            rows = [row for row in rows if row.get("item_group_id")]
        return [self._variant(row) for row in rows]

    def _variant(self, row: Row) -> Variant:
        if not (title := row.get("title")):
            raise BadRow(row.line, "has an item with no title.")
        condition = row.get("condition")
        return Variant(
            title=title,
            description=row.get("description", "summary", "content"),
            brand=row.get("brand"),
            categories=row.categories("google_product_category", "product_type"),
            features=row.all("product_highlight"),
            details=row.all("product_detail"),
            options={label: row.get(*names) for label, names in _OPTIONS.items() if row.get(*names)},
            labels={
                "Department": department(row.get("gender"), row.get("age_group")),
                "Condition": [] if condition.lower() == "new" else [condition],
            },
            price=self._price(row),
            stock=row.choice(_AVAILABILITY, "availability"),
        )

    def _price(self, row: Row) -> float | None:
        price, sale = self._amount(row, "price"), self._amount(row, "sale_price")
        return sale if sale and self._is_on_sale(row) else price

    def _amount(self, row: Row, name: str) -> float | None:
        amount, currency = row.price(name)
        self._currency = self._currency or currency
        if currency not in ("", self._currency):
            raise row.refusal(
                (name,), f"Other prices are in {self._currency}, and a catalog has one currency."
            )
        return amount

    def _is_on_sale(self, row: Row) -> bool:
        if not (dates := row.get(_SALE_DATES)):
            return True
        try:
            first, last = map(str.strip, dates.split("/"))
            begins, ends = _moment(first, time.min), _moment(last, time.max)
            self._changes += [moment.timestamp() for moment in (begins, ends) if moment > self._now]
            return begins <= self._now <= ends
        except ValueError:
            advice = "Write it as 2027-02-24T13:00-0800/2027-02-28T15:30-0800."
            raise row.refusal((_SALE_DATES,), advice) from None


def _moment(text: str, otherwise: time) -> datetime:
    """As Google reads it: a date alone is the whole day, and the zone is UTC unless given."""
    moment = datetime.fromisoformat(text)
    if len(text) <= len("2027-02-24"):
        moment = datetime.combine(moment, otherwise)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
