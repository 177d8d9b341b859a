import pytest

from extractors.training.queryner import Query, lesson
from tests.extractors.training.marks import reply_of

KINDS = {"p": "core_product_type", "n": "product_name", "b": "creator", "c": "color", "d": "department"}
KINDS |= {"m": "modifier", "u": "UoM"}


def query(text, kinds):
    labels = [("I-" if kinds[at - 1 : at] == kind else "B-") + KINDS[kind] for at, kind in enumerate(kinds)]
    return Query(split="train", tokens=text.split(), labels=labels)


@pytest.mark.parametrize(
    ("text", "kinds", "reply"),
    [
        ("acme teal desk lamp", "bcpp", " Product desk lamp Color teal Brand acme"),
        ("raincoat for toddlers", "pdd", " Product raincoat For toddlers"),
        ("scarf for women", "pdd", " Product scarf Feature women"),
        ("nokia g50 case", "bnp", " Product case Fit nokia g50 Maybe Own nokia g50"),
        ("acme", "b", " Product acme Brand acme"),
    ],
)
def test_spans_become_an_intent(text, kinds, reply):
    assert f" {reply_of(lesson(query(text, kinds)), text)}" == reply


@pytest.mark.parametrize(
    "row",
    [
        query("mug for grandma", "pdd"),
        query("beagles harness", "mp"),
        query("vegan jerky", "mp"),
        query("eczema cream", "mp"),
        query("loafers 9", "pu"),
        query("ps5 headset", "np"),
    ],
    ids=lambda row: row.text,
)
def test_query_that_may_hold_an_unlabelled_fact_teaches_only_its_intent(row):
    assert {head for mark in lesson(row) for head in mark.classes} & {"intent", "fact", "who"} == {"intent"}
