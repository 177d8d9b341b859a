import pytest

from language.lexicon import Lexicon, load
from language.tokens import split, tokenize


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Don’t", "do not"),
        ("dont", "do not"),
        ("IM", "i am"),
        ("shes", "she's"),
        ("nin\u0303a", "niña"),
        ("ｉＰｈｏｎｅ１７", "iphone 17"),
        ("gluten-free", "gluten free"),
    ],
)
def test_ways_of_typing_a_word_meet(typed, clean):
    assert split(typed) == split(clean)


def test_tokens_index_the_original_text():
    text = "İ wife’s 9.5"

    assert [text[token.start : token.end] for token in tokenize(text)] == ["İ", "wife", "’s", "9.5"]


def test_entry_is_under_each_tag_of_its_heading():
    people = load("people")

    assert "niece" in people["relation"] & people["female"]


def test_longest_phrase_hides_the_words_within_it():
    lexicon = Lexicon.tagged([(["dog", "puppy"], ["animal"]), (["hot dog"], ["idiom"])])

    found = [(words, "animal" in tags) for words, tags in lexicon.scan(split("hot dogs puppies"))]

    assert found == [(range(2), False), (range(2, 3), True)]
