"""One shopper's autumn of searches, mostly for others or for one occasion, read by the real model."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from extractors.extractor import Extractor
from ledger.core.policy import DEFAULT_POLICY
from shopper_ledger.build import build
from shopper_ledger.evaluation.cases import load_cases

NOW = datetime(2026, 10, 26, tzinfo=UTC)


@pytest.fixture(scope="module")
def histories(compact):
    cases = load_cases(Path(__file__).parents[2] / "cases/autumn.jsonl")
    events = [event for case in cases for event in case.events(case.id, NOW)]
    return build(events, Extractor(compact), DEFAULT_POLICY, NOW).histories


def intents_of_session_with(text, history):
    messages = history.explain(NOW).messages
    (session,) = {message.session_id for message in messages if message.text == text}
    return [intent for message in messages if message.session_id == session for intent in message.intents]


def test_eighteen_sessions_give_one_candidate_and_one_child(histories):
    explanation, ledger = histories["autumn"].explain(NOW), histories["autumn"].profile(NOW).ledger
    assert ledger.sessions == 18
    assert ledger.facts == []
    assert [(f.key, f.value, f.sessions, f.stated) for f in ledger.candidates] == [
        ("clothingSize", "34", 1, False)
    ]
    (child,) = ledger.people
    assert (child.person, child.sessions) == ("18 month old", 1)
    assert [(f.key, f.value, f.stated) for f in child.facts] == [("household", "18 month old", True)]
    assert ledger.brands.liked == ledger.brands.avoided == explanation.prompts == []


def test_yellow_stays_wanted_after_the_complaints(histories):
    (intent,) = intents_of_session_with("yellow converse", histories["autumn"])
    assert (intent.colors, intent.colors_avoided, intent.corrected) == (["yellow"], [], True)


def test_thanks_buddy_is_no_product(histories):
    (intent,) = intents_of_session_with("thanks buddy", histories["autumn"])
    assert intent.product in ("monitor", "ultrawide monitor")


def test_toddler_nike_shoes_are_shoes_by_nike_for_someone_else(histories):
    (intent,) = intents_of_session_with("toddler nike shoes", histories["autumn"])
    assert (intent.product, intent.brands, intent.for_) == ("shoes", ["nike"], "someone_else")


def test_phone_stated_once_and_implied_once_is_one_active_fact(histories):
    ledger = histories["iphone"].profile(NOW).ledger
    assert [(f.key, f.value, f.sessions, f.stated) for f in ledger.facts] == [("owns", "iphone 17", 2, True)]
    assert ledger.candidates == ledger.people == []
