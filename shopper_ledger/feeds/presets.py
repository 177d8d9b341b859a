"""Where well-known formats keep a search."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

_ESCAPES = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
# The last plus of a run, with more to come: those of "s24+" and "c++" were typed.
_PLUS_FOR_SPACE = re.compile(r"(?<=.)\+(?=[^+])")


@dataclass(frozen=True)
class Preset:
    """`--map` and `--where` arguments. None maps the shopper to a browser's id, which people share."""

    paths: dict[str, str]
    where: tuple[str, ...] = ()
    typed: Callable[[str], str] = str
    """Gives the text as it was typed."""
    optional_text: bool = False
    """The format has search events with no term, as for a page of results that only filters."""


def _url_decoded(term: str) -> str:
    """GA4 takes the term from the page's address, and some sites' tags leave it encoded."""
    return _ESCAPES.sub(_unescaped, term if " " in term.strip() else _PLUS_FOR_SPACE.sub(" ", term))


def _unescaped(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    # No encoder wrote "100%acrylic" or "50%50". An emoji that GA4's limit has cut starts with %F0%9F.
    broken = "\ufffd" in text and "%F0%9F" not in escapes[0].upper()
    return escapes[0] if broken or (text.isascii() and text.isalnum()) else text


def _parameter(key: str) -> str:
    """GA4 files a value under its type, so a search for "501" is an `int_value`."""
    return f"event_params[?key=='{key}'].value | [0] | not_null(string_value, int_value, double_value)"


PRESETS = {
    "segment": Preset(
        {"shopperId": "userId", "text": "properties.query", "messageId": "messageId", "at": "timestamp"},
        where=("event=Products Searched",),
        optional_text=True,
    ),
    "ubi": Preset({"text": "user_query", "messageId": "query_id", "at": "timestamp"}),
    "ga4": Preset(
        {
            "shopperId": "user_id",
            "sessionId": _parameter("ga_session_id"),
            "text": _parameter("search_term"),
            "at": "event_timestamp",
        },
        where=("event_name=view_search_results", "event_name=search"),
        typed=_url_decoded,
        optional_text=True,
    ),
}
