"""Where well-known formats keep a search."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """`--map` and `--where` arguments. None maps the shopper to a browser's id, which people share."""

    paths: dict[str, str]
    where: tuple[str, ...] = ()


def _parameter(key: str) -> str:
    """GA4 files a value under its type, so a search for "501" is an `int_value`."""
    return f"event_params[?key=='{key}'].value | [0] | not_null(string_value, int_value, double_value)"


PRESETS = {
    "segment": Preset(
        {"shopperId": "userId", "text": "properties.query", "messageId": "messageId", "at": "timestamp"},
        where=("event=Products Searched",),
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
    ),
}
