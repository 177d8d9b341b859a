"""Reads exposures and outcomes, and joins them by query id."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern
from typing import Annotated, TypeVar

from pydantic import AliasChoices, BaseModel, Field, StringConstraints, ValidationError

from copilot.memory.exposures import Exposure
from copilot.memory.rollout import Arm
from schemas.events import OptionalId
from shopper_ledger.feeds.feed import Feed
from shopper_ledger.feeds.files import BadFile, opened
from shopper_ledger.feeds.paths import folded
from shopper_ledger.feeds.rows import csv_rows, find_header, json_rows

_Model = TypeVar("_Model", bound=BaseModel)
# A feed tells the header of a CSV file from a title by the column names that it reads.
_COLUMNS = Feed(maps=["messageId=queryId", "sessionId=arm", "type=type", "text=event", "role=action_name"])
# `at` is left out, so that a spreadsheet's spelling of a time that we do not need refuses no file.
_FIELDS = {
    **{folded(name): name for name in ("queryId", "shopper", "shopperId", "arm", "hasHint", "share", "type")},
    "event": "event",
    "actionname": "action_name",
}


class Outcome(BaseModel):
    """One thing that a shopper did with a search's results. `action_name` is UBI's name for the type."""

    query_id: OptionalId = Field(None, alias="queryId")
    type: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] = Field(
        validation_alias=AliasChoices("type", "event", "action_name")
    )


@dataclass(slots=True)
class Search:
    shopper: str
    arm: Arm
    has_hint: bool
    clicked: bool = False
    saved: bool = False


@dataclass
class Logs:
    searches: dict[str, Search] = field(default_factory=dict)
    shares: set[float] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    """Rows that were not used, by reason."""


def read_logs(exposures: Path, outcomes: Path) -> Logs:
    """Raises `BadFile`. A row that comes twice counts once."""
    logs = Logs()
    for line, exposure in _records(exposures, Exposure):
        new = Search(intern(exposure.shopper), exposure.arm, exposure.has_hint)
        search = logs.searches.setdefault(exposure.query_id, new)
        if (search.shopper, search.arm) != (new.shopper, new.arm):
            cause = "repeats a queryId for another shopper or arm. Each search needs an id of its own."
            raise BadFile(exposures, cause, line)
        # A retry may have reached Redis where the first try did not.
        search.has_hint |= new.has_hint
        if exposure.share is not None and exposure.arm in ("control", "on"):
            logs.shares.add(exposure.share)
    others: Counter[str] = Counter()
    for _, outcome in _records(outcomes, Outcome):
        if outcome.type not in ("click", "save"):
            others[outcome.type[:40]] += 1
        elif outcome.query_id is None:
            # UBI logs a click on a page that no search led to.
            logs.left_out["outcomes with no queryId"] += 1
        elif exposed := logs.searches.get(outcome.query_id):
            exposed.clicked |= outcome.type == "click"
            exposed.saved |= outcome.type == "save"
        else:
            logs.left_out["outcomes with no exposure"] += 1
    # Named, since "clicked" among them is a lost click and "hover" is not.
    names = ", ".join(name for name, _ in others.most_common(5))
    if not any(search.clicked for search in logs.searches.values()):
        found = f" Other types in the file: {names}." if others else ""
        if without := logs.left_out["outcomes with no queryId"]:
            found += f" Rows with no queryId: {without:,}."
        raise BadFile(outcomes, f'no row of type "click" has the queryId of an exposure.{found}')
    if others:
        logs.left_out[f"outcomes of other types ({names})"] = others.total()
    return logs


def _records(path: Path, model: type[_Model]) -> Iterator[tuple[int, _Model]]:
    """JSON Lines or CSV. A bad row stops the reading, since a lost click would pass for none."""
    with opened(path, workbooks=True) as file:
        header = find_header(file, _COLUMNS)
        for line, row in csv_rows(file, header) if header else json_rows(file):
            if isinstance(row, str):
                raise BadFile(path, row, line)
            named = ((_FIELDS.get(folded(name)), value) for name, value in row.items())
            try:
                yield (
                    line,
                    model.model_validate({name: value for name, value in named if name and value != ""}),
                )
            except ValidationError as error:
                first = error.errors(include_input=False)[0]
                raise BadFile(path, f"{first['loc'][0]}: {first['msg']}", line) from None
