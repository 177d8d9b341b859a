import pytest

from language.sensitive import is_sensitive, listed
from language.tokens import split


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("socks for DIABETICS", "health"),
        ("dia\u200bbetes cookbook", "health"),
        ("atorvastatin organizer", "health"),
        ("diverticulitis tea", "health"),
        ("hearing-aid batteries", "health"),
        ("silla de ruedas", "health"),
        ("estoy embarazada", "pregnancy"),
        ("pen case for Trulicity", "health"),
        ("low oxalate snacks", "health"),
        ("card for my sponsee", "health"),
        ("socks for egg retrieval", "pregnancy"),
        ("dates for iftar", "religion"),
        ("my wages are garnished", "money"),
        ("rosaries", "religion"),
        ("christian dior bag for a christian", "religion"),
        ("lgbtqia pin", "sexuality"),
        ("maga hat", "politics"),
        ("I’m Korean", "ethnicity"),
        ("i cant afford that", "money"),
    ],
)
def test_listed_term_is_found_however_it_is_typed(text, topic):
    assert [found for _, found in listed(split(text))] == [topic]


@pytest.mark.parametrize(
    "text",
    [
        "Christian Dior",
        "true religion jeans",
        "kosher salt",
        "medicine ball",
        "pill shaped mirror",
        "aa batteries",
        "vitamin tablets",
        "reverse osmosis filter",
        "korean sunscreen",
        "black women's jacket",
        "paint for a magazine rack",
        "christmas tree",
    ],
)
def test_lookalike_is_not_sensitive(text):
    assert not is_sensitive(text)
