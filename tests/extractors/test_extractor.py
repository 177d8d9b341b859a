import time

import pytest

from extractors.extractor import Extractor
from extractors.prompted import form, prompt
from extractors.reader import ModelUnavailable, Unreadable
from tests.scripted import ScriptedReader

KINDLE = "sleeve for my Kindle"
REPLIES = {KINDLE: "Product sleeve Said Own kindle"}


def test_session_without_words_costs_no_model_call_and_gives_no_fact():
    reader = ScriptedReader({"???": "Said Own ???"})
    results = Extractor(reader).extract([["   "], ["???", "🙂"], []])
    assert reader.sessions == []
    assert [(result.claims, result.intents, result.model) for result in results] == [([], [], "scripted")] * 3


@pytest.mark.parametrize("example", [reading for _, reading in prompt.EXAMPLES])
def test_example_copied_from_the_prompt_is_not_kept(example):
    (result,) = Extractor(ScriptedReader({"usb cable": form.render(example)})).extract([["usb cable"]])
    assert (result.claims, result.intents) == ([], [])


def test_sessions_that_read_the_same_are_read_once_and_keep_their_own_spans():
    reader = ScriptedReader(REPLIES)
    first, lamp, second = Extractor(reader, cache_size=0).extract(
        [[KINDLE], ["lamp"], ["  " + KINDLE.upper()]]
    )
    assert reader.sessions == [(KINDLE,), ("lamp",)]
    assert [result.claims[0].span.start for result in (first, second)] == [14, 16]
    assert not lamp.claims


def test_same_words_in_other_messages_are_another_session():
    reader = ScriptedReader()
    Extractor(reader).extract([["red hat"], ["red", "hat"], ["red\nhat", ""]])
    assert len(reader.sessions) == 3


@pytest.mark.parametrize(("size", "calls"), [(0, 2), (10, 1)])
def test_session_seen_before_is_read_again_only_with_the_cache_off(size, calls):
    extractor = Extractor(ScriptedReader(REPLIES), cache_size=size)
    assert extractor.extract([[KINDLE]]) == extractor.extract([[KINDLE]])
    assert len(extractor.reader.sessions) == calls


def test_full_cache_drops_the_session_that_was_longest_unused():
    extractor = Extractor(ScriptedReader(), cache_size=2)
    for word in "abacab":
        extractor.extract([[word]])
    assert [word for (word,) in extractor.reader.sessions] == ["a", "b", "c", "b"]


def test_idle_cache_empties_itself_each_time():
    extractor = Extractor(ScriptedReader(REPLIES), cache_seconds=0.05)
    for _ in range(2):
        extractor.extract([[KINDLE]])
        deadline = time.monotonic() + 30
        while extractor._cache and time.monotonic() < deadline:
            time.sleep(0.02)
        assert not extractor._cache
    assert len(extractor.reader.sessions) == 2


def test_failed_read_is_passed_on_and_not_remembered():
    reader = ScriptedReader({KINDLE: Unreadable("cut off")})
    extractor = Extractor(reader)
    failed, lamp = extractor.extract([[KINDLE], ["lamp"]])
    assert isinstance(failed, Unreadable)
    assert not isinstance(lamp, Unreadable)
    reader.replies = {KINDLE: ModelUnavailable("down")}
    with pytest.raises(ModelUnavailable):
        extractor.extract([[KINDLE]])
    reader.replies = REPLIES
    assert extractor.extract([[KINDLE]])[0].claims
