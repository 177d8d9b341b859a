import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractors.compact.windows import WIDTH, Vocabulary, split

PIECES = ["[UNK]", "[CLS]", "[SEP]", "red", "hat", "##s", "nina", "'", ".", "[", "]", "sep", "a", "##a"]
VOCABULARY = Vocabulary(PIECES)


def windows(*messages):
    return list(VOCABULARY.windows(split(messages)))


def pieces(window):
    return " ".join(PIECES[token] for token in window.tokens)


def test_short_session_is_one_window_whose_messages_take_turns():
    [window] = windows("red hats", "", "hat")
    assert pieces(window) == "[CLS] red hat ##s [SEP] hat [SEP]"
    assert (window.turns, window.firsts) == ([0, 0, 0, 0, 0, 1, 1], [1, 2, 5])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("niña’s", "nina ' [UNK]"), ("nin\u0303a", "nina"), ("[sep]", "[ sep ]"), ("靴 \ud83d", "[UNK] [UNK]")],
)
def test_accents_are_folded_and_anything_typed_stays_text(typed, expected):
    assert pieces(*windows(typed)) == f"[CLS] {expected} [SEP]"


def test_window_ends_with_a_message_and_the_next_sees_what_came_before():
    first, second = windows(*["red " * 9] * 15)
    assert first.words.stop == second.fresh == 12 * 9
    assert second.fresh - second.words.start >= 3 * 9


def test_long_message_is_cut_after_a_sentence():
    text = "red hat hat hat hat hat. " * 40
    assert {split([text])[window.words.stop - 1].text for window in windows(text)} == {"."}


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a" * 90, "red ", ".", "hats. ", "靴"]), st.integers(0, 300)), max_size=6
    )
)
def test_every_word_is_tagged_once_at_a_cost_in_proportion_to_length(runs):
    messages = [text * count for text, count in runs]
    found = windows(*messages)
    assert [at for each in found for at in range(each.fresh, each.words.stop)] == [
        *range(len(split(messages)))
    ]
    assert all(len(each.tokens) == len(each.turns) <= WIDTH for each in found)
    alone = sum(len(window.tokens) for word in split(messages) for window in windows(word.text))
    assert sum(len(each.tokens) for each in found) <= 3 * alone
