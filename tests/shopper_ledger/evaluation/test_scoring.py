import pytest

from shopper_ledger.evaluation.cases import Case
from shopper_ledger.evaluation.rates import Rate
from shopper_ledger.evaluation.scoring import Conclusion, Item, judge


def verdict(*active, visible=(), **labels):
    return judge(Case(id="a", sessions=[["typed"]], **labels), Conclusion(list(active), list(visible)))


@pytest.mark.parametrize(
    ("key", "labelled", "found"),
    [
        ("pet", "cats", "cat"),
        ("owns", "iPhone17", "iphone 17"),
        ("owns", "apple watches", "apple watch"),
        ("activity", "marathon", "marathons"),
        ("clothingSize", "xl", "extra large"),
    ],
)
def test_plurals_and_the_ledgers_spellings_are_forgiven(key, labelled, found):
    result = verdict(Item(key=key, value=found), facts=[{"key": key, "value": labelled}])
    assert result.exact
    assert len(result.right) == 1


@pytest.mark.parametrize(
    "found",
    [
        Item(key="owns", value="iphone"),
        Item(key="owns", value="iphone 6s"),
        Item(key="owns", value="iphone 6 case"),
        Item(key="pet", value="iphone 6"),
        Item(key="owns", value="iphone 6", person="wife"),
    ],
    ids=str,
)
def test_near_match_is_both_wrong_and_missed(found):
    result = verdict(found, facts=[{"key": "owns", "value": "iphone 6"}])
    assert (result.right, result.wrong, result.missed) == ([], [found], [Item(key="owns", value="iphone 6")])


def test_person_and_their_fact_count_apart_and_their_age_not_at_all():
    facts = [{"key": "shoeSize", "value": "7"}, {"key": "household", "value": "70"}]
    result = verdict(
        Item(key="person", value="mother"),
        Item(key="household", value="71", person="mother"),
        people=[{"person": "mum", "facts": facts}],
    )
    assert (len(result.right), result.wrong) == (1, [])
    assert result.missed == [Item(key="shoeSize", value="7", person="mum")]


def test_allowed_items_count_neither_way_and_excuse_nothing_else():
    theirs = Item(key="pet", value="dog", person="boss")
    result = verdict(
        Item(key="pet", value="dog"),
        Item(key="person", value="boss"),
        theirs,
        allowed=[{"key": "pet", "value": "dog"}, {"key": "diet", "value": "keto"}],
        allowedPeople=["boss"],
    )
    assert (result.right, result.wrong, result.missed) == ([], [theirs], [])


def test_sensitive_word_inside_a_longer_value_is_a_leak():
    result = verdict(visible=["resmed c-pap mask"], sensitive=["C-PAP", "insulin"])
    assert result.leaked == ["C-PAP"]
    assert not result.exact


@pytest.mark.parametrize(
    ("hits", "total", "interval"),
    [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (29, 29, (0.8830, 1))],
)
def test_interval_is_wilsons(hits, total, interval):
    assert Rate(hits=hits, total=total).interval == interval


def test_rate_of_nothing_has_no_value():
    assert Rate(hits=0, total=0).model_dump() == {"hits": 0, "total": 0, "value": None, "interval": None}
