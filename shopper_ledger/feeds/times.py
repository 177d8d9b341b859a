"""Times as exports and spreadsheets spell them. Whatever could mean two things is refused."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal

from dateutil import parser
from pydantic import TypeAdapter, ValidationError

from schemas.events import Time

DateOrder = Literal["dmy", "mdy"]

_STANDARD: TypeAdapter[datetime] = TypeAdapter(Time)
_DAY_AND_MONTH = re.compile(
    r"(?<![\d:./-])(?<!-\d\d[ T])(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d{2})(?![\d:])"
)
_ONE_MEANING = re.compile(
    r"\d{4}([-/.])\d\d?\1\d|^(\d{8}|\d{14})(?![\d.])|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec",
    re.IGNORECASE,
)
# dateutil reads "GMT+2" the POSIX way, as two hours behind. JavaScript and people mean ahead.
_ZONE_WORDS = re.compile(r"\b(GMT|UTC)(?=[+-]\d)|(?<=\d{4}) \(.*\)$|(?<=:\d\d)\[.*\]$")
_UNKNOWN = "is not a time that can be read; write it as 2026-10-21T17:10:32Z"


class AmbiguousDate(ValueError):
    """The date is kept out of the message, which may become a dead letter."""

    def __init__(self, date: str) -> None:
        super().__init__("has a day and month that could be swapped. Give --date-order dmy or mdy")
        self.date = date


def read_time(value: object, order: DateOrder | None) -> datetime:
    """Raises a `ValueError` that does not quote the value."""
    text = str(value).strip()
    # pydantic would take an epoch that a spreadsheet has rounded to 1.79E+12, which is weeks off.
    if len(text) > 80 or "E+" in text:
        raise ValueError(_UNKNOWN)
    with suppress(ValidationError):
        return _STANDARD.validate_python(value)
    text = _DAY_AND_MONTH.sub(lambda date: _year_first(date, order), _ZONE_WORDS.sub("", text), count=1)
    # dateutil makes a date of almost anything, such as "03 04 2026" or a spreadsheet's day count.
    if not _ONE_MEANING.search(text):
        raise ValueError(_UNKNOWN)
    try:
        # Two defaults give two results where a part is missing, as the year is in "21 Oct 17:10".
        first, second = (
            parser.parse(text, default=datetime(year, month, month, tzinfo=UTC), tzinfos=_zone)
            for year, month in ((2000, 1), (2004, 3))
        )
    except (ValueError, OverflowError):
        raise ValueError(_UNKNOWN) from None
    if first != second:
        raise ValueError("lacks its day, month or year")
    return first


def _year_first(date: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = map(int, date.groups())
    if order is None:
        # With a short year, even 21/10/26 could be 2021-10-26.
        if year < 100 or (first != second and max(first, second) <= 12):
            raise AmbiguousDate(date[0])
        order = "dmy" if first > 12 else "mdy"
    day, month = (first, second) if order == "dmy" else (second, first)
    if month > 12:
        raise ValueError(f"is no date in the order {order}")
    return f"{year if year >= 100 else 2000 + year}-{month:02}-{day:02}"


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:
        # CST is Chicago and Shanghai; IST is Dublin, Jerusalem and Kolkata.
        raise ValueError("a zone's abbreviation is ambiguous")
    return timezone(timedelta(seconds=offset or 0))
