"""One row of a catalog, in the field names of Amazon Reviews 2023."""

import math
import re
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

_AMOUNT = re.compile(r"(?:from\s*)?[$€£₹]?\s*((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)")


def _entries(value: Any) -> Any:
    if isinstance(value, dict):
        return [f"{key}: {' '.join(_entries(part))}" for key, part in value.items() if part not in (None, "")]
    if isinstance(value, list):
        return [entry for part in value for entry in _entries(part)]
    return [] if value in (None, "") else [str(value)]


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        # pandas writes a missing number as NaN.
        return None if isinstance(value, float) and math.isnan(value) else value
    if amount := _AMOUNT.fullmatch(value.strip()):
        return amount[1].replace(",", "")
    # The public data writes an unknown price as "None" or as a dash.
    return value if any(map(str.isdigit, value)) else None


_Entries = Annotated[list[str], BeforeValidator(_entries)]
_Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
_Number = Annotated[Annotated[float, Field(ge=0, allow_inf_nan=False)] | None, BeforeValidator(_number)]


class Product(BaseModel):
    """Only an id and a title are required. `details` is an object, kept as "key: value" entries."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, hide_input_in_errors=True
    )

    id: Annotated[str, StringConstraints(min_length=1)] = Field(
        validation_alias=AliasChoices("parent_asin", "id")
    )
    title: _Text
    features: _Entries = []
    description: _Entries = []
    details: _Entries = []
    categories: _Entries = []
    store: _Text = ""
    price: _Number = None
    average_rating: _Number = None
    rating_number: _Number = None
