"""Finding a value in a record: by column name, by dotted path or by JMESPath."""

import re
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

_EXPRESSION = re.compile(r"""[\[\]{}|&'"`*<>!]|\w\(""")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """`Shopper ID`, `shopper_id` and `shopperId` are one name."""
    return re.sub(r"[\W_]", "", name).casefold()


class Record:
    """A JSON object, or a CSV row under its header."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values

    @cached_property
    def by_folded_name(self) -> dict[str, Any]:
        return {folded(name): value for name, value in self.values.items()}


class Path:
    """A plain name needs none of JMESPath's quoting, so `Search Term` and `@timestamp` work as typed."""

    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self.name = folded(self.text)
        try:
            self._expression = jmespath.compile(self.text) if _EXPRESSION.search(self.text) else None
        except JMESPathError:
            raise ValueError(f"{self.text} is not valid JMESPath") from None

    @property
    def is_name(self) -> bool:
        return self._expression is None

    def find(self, record: Record) -> Any:
        """None where the record has no such value."""
        if self._expression:
            try:
                return self._expression.search(record.values)
            except (JMESPathError, TypeError):
                # The library's message quotes the value, which is a shopper's.
                raise ValueError(f"{self.text} does not fit this record") from None
        value: Any = record.values
        for step in self.text.split("."):
            if not isinstance(value, Mapping) or step not in value:
                return record.by_folded_name.get(self.name)
            value = value[step]
        return value
