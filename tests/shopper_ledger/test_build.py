from datetime import UTC, datetime

from extractors.extractor import Extractor
from ledger.core.policy import Policy
from schemas.events import Message
from shopper_ledger.build import build
from tests.scripted import ScriptedReader

NOW = datetime(2026, 7, 1, tzinfo=UTC)


def message(text, at, role=None):
    return Message(shopper_id="u1", text=text, at=at, role=role)


def ledger_of(events, reader):
    return build(events, Extractor(reader), Policy(), NOW).histories["u1"].profile(NOW).ledger


def test_assistant_s_words_reach_neither_the_model_nor_the_ledger():
    reader = ScriptedReader({"face cream": "Product face cream Said Skin dry"})
    events = [
        message("face cream", "2026-06-01T10:00:00Z"),
        message("this suits dry skin", "2026-06-01T10:00:05Z", role="assistant"),
    ]
    ledger = ledger_of(events, reader)
    assert (reader.sessions, ledger.facts, ledger.candidates) == ([("face cream",)], [], [])


def test_newer_size_stands_alone_in_either_order_and_a_fourteen_month_old_session_leaves_nothing():
    said = [
        ("sleeve for my Kindle", "2025-05-01T10:00:00Z", "Product sleeve Said Own kindle"),
        ("I wear size 8 shoes", "2026-03-01T10:00:00Z", "Said Foot 8"),
        ("I wear size 9 shoes now", "2026-06-01T10:00:00Z", "Said Foot 9"),
    ]
    reader = ScriptedReader({text: reply for text, _, reply in said})
    events = [message(text, at) for text, at, _ in said]
    for order in (events, events[::-1]):
        ledger = ledger_of(order, reader)
        assert ([fact.value for fact in ledger.facts], ledger.candidates, ledger.sessions) == (["9"], [], 2)
