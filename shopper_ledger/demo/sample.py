"""The sample shopper's history, which ends just before today."""

import tomllib
from datetime import datetime, timedelta
from importlib.resources import files

from schemas.base import Shape
from schemas.events import Message

SHOPPER_ID = "sample"


class Search(Shape):
    """One session."""

    days_ago: int
    messages: list[str]


def history() -> list[Search]:
    text = (files("shopper_ledger.demo") / "history.toml").read_text("utf-8")
    return [Search(**session) for session in tomllib.loads(text)["sessions"]]


def events(searches: list[Search], now: datetime) -> list[Message]:
    return [
        Message(
            shopper_id=SHOPPER_ID,
            session_id=f"s{session}",
            message_id=f"m{turn}",
            text=text,
            at=now - timedelta(days=search.days_ago, minutes=len(search.messages) - turn),
        )
        for session, search in enumerate(searches, 1)
        for turn, text in enumerate(search.messages, 1)
    ]
