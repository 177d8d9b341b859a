import pytest

from ledger.core.history import History
from tests.ledger.story import day, history_of, message, read_all, values


def test_half_an_hour_of_silence_ends_a_session():
    events = [message("a clothingSize=34", day(0)), message("b clothingSize=34", day(0, minutes=30))]
    assert values(history_of(*events).profile(day(1)).ledger.facts) == ["34"]


def test_late_message_that_joins_two_sessions_makes_them_one():
    events = [message("a clothingSize=34", day(0)), message("b clothingSize=34", day(0, minutes=50))]
    ledger = history_of(*events, message("lamp", day(0, minutes=25))).profile(day(1)).ledger
    assert (ledger.sessions, ledger.facts, values(ledger.candidates)) == (1, [], ["34"])


def test_redelivered_message_is_not_a_second_sighting():
    event = message("chinos clothingSize=32", day(0))
    profile = history_of(event, event, event).profile(day(1))
    assert [(c.value, c.sessions) for c in profile.ledger.candidates] == [("32", 1)]
    assert profile.stats.queries_processed == 1


def test_type_ahead_and_paging_leave_only_the_final_search():
    typed = ["shoeSize=1", "shoeSize=12", "shoeSize=1", "shoeSize=12.5", "shoeSize=12.5"]
    history = history_of(*(message(text, day(0, seconds=index)) for index, text in enumerate(typed)))
    assert values(history.profile(day(1)).ledger.candidates) == ["12.5"]


def test_equal_times_are_ordered_by_message_id():
    history = History("u1")
    for number in (10, 2):
        history.add(message(f"text {number}", day(0), "s", id=f"m{number}"), day(0))
    assert history.unread(day(0))[0].texts == ("text 2", "text 10")


def test_long_session_is_read_whole_in_bounded_segments_and_counts_once():
    history = History("u1")
    texts = [f"{index} pet=cat " + "x " * (1990 if index % 10 == 0 else 1) for index in range(50)]
    for index, text in enumerate(texts):
        history.add(message(text, day(0, seconds=index), "s"), day(1))
    segments = history.unread(day(1))
    assert set(texts) <= {text for segment in segments for text in segment.texts}
    assert all(len(s.texts) <= 12 and sum(map(len, s.texts)) <= 5_600 for s in segments)
    read_all(history, day(1))
    assert [candidate.sessions for candidate in history.profile(day(1)).ledger.candidates] == [1]
    history.add(message("one more", day(0, minutes=5), "s"), day(1))
    # Where it starts a segment, it is also context for the one before.
    assert 1 <= len(history.unread(day(1))) <= 2 < len(segments)


def test_context_reaches_across_a_segment_boundary():
    texts = [*(f"{index} filler" for index in range(7)), "for=brother", "shoeSize=11"]
    history = history_of(*(message(text, day(0, seconds=i), "s") for i, text in enumerate(texts)))
    assert history.profile(day(1)).ledger.candidates == []


def test_message_is_not_read_again_once_its_context_has_expired():
    history = history_of(message("for=brother", day(0), "s"), message("shoeSize=11", day(0.9), "s"))
    history.reread(day(7.5))
    read_all(history, day(7.5))
    assert history.profile(day(7.5)).ledger.candidates == []


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ({0: "11", 9: "1", 10: ""}, "11"),
        ({0: "110", 1: "11"}, "11"),
        ({0: "110", 1: "11", 9: "1", 10: ""}, "11"),
    ],
)
def test_what_a_backspace_passes_through_is_no_evidence(typed, kept):
    history = history_of(*(message(f"shoeSize={size}", day(0, seconds=at)) for at, size in typed.items()))
    assert values(history.profile(day(1)).ledger.candidates) == [kept]


def test_shorter_search_made_on_purpose_still_counts():
    history = history_of(message("shoeSize=10.5", day(0)), message("shoeSize=10", day(0, seconds=9)))
    assert values(history.profile(day(1)).ledger.candidates) == ["10", "10.5"]


@pytest.mark.parametrize("ids", ["ab", "ba"])
def test_keystrokes_with_equal_times_collapse_in_either_order(ids):
    history = history_of(message("shoeSize=1", day(0), id=ids[0]), message("shoeSize=11", day(0), id=ids[1]))
    assert values(history.profile(day(1)).ledger.candidates) == ["11"]


def test_late_message_whose_context_has_expired_keeps_only_what_names_its_subject():
    history = history_of(message("for=brother", day(0), "s"))
    history.add(message("shoeSize=11 owns=kindle!", day(0, 1), "s"), day(8))
    read_all(history, day(8))
    ledger = history.profile(day(8)).ledger
    assert (values(ledger.facts), ledger.candidates) == (["kindle"], [])
