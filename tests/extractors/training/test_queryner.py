import pytest

from extractors.training.queryner import Query, example, usable

KINDS = {"p": "core_product_type", "n": "product_name", "b": "creator", "c": "color", "d": "department"}
KINDS |= {"m": "modifier", "u": "UoM"}


def query(text, kinds, split="train"):
    labels = [("I-" if kinds[at - 1 : at] == kind else "B-") + KINDS[kind] for at, kind in enumerate(kinds)]
    return Query(split=split, tokens=text.split(), labels=labels)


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
    [row] = usable([query(text, kinds)])
    assert example(row).reply == reply


@pytest.mark.parametrize(
    "row",
    [
        query("desk lamp", "pp", split="test"),
        query("desk lamp", "pp", split="dev"),
        query("mug for grandma", "pdd"),
        query("beagles harness", "mp"),
        query("vegan jerky", "mp"),
        query("eczema cream", "mp"),
        query("loafers 9", "pu"),
        query("ps5 headset", "np"),
    ],
    ids=lambda row: f"{row.split} {' '.join(row.tokens)}",
)
def test_other_splits_and_queries_with_unlabelled_facts_are_left_out(row):
    assert list(usable([row])) == []
