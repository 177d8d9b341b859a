from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copilot import Catalog, Copilot
from schemas.profile import Brands, Ledger, LedgerFact, Profile

CATALOG = Catalog.sample()
KINDS = dict(zip(CATALOG.ids, CATALOG.kinds, strict=True))
SEEN, EXPIRES = datetime(2026, 1, 1, tzinfo=UTC), datetime(2999, 1, 1, tzinfo=UTC)


def profile(*facts, **brands):
    known = [
        LedgerFact(
            id=value,
            key=key,
            value=value,
            normalized=value,
            sessions=1,
            stated=True,
            last_seen_at=SEEN,
            expires_at=EXPIRES,
        )
        for key, value in facts
    ]
    return Profile(shopper_id="u", ledger=Ledger(facts=known, brands=Brands(**brands)))


def after(messages, shopper=None, limit=10):
    copilot = Copilot(CATALOG)
    return [copilot.turn("c", message, profile=shopper, limit=limit) for message in messages][-1]


def test_cases_for_the_shoppers_phone_come_first_and_the_reply_says_why():
    reply = after(["phone case"], profile(("owns", "iphone 17"), ("pet", "dog")))
    assert ["iPhone 17," in result.title for result in reply.results] == [True] * 3 + [False] * 7
    assert [fact.value for fact in reply.remembered] == ["iphone 17"]
    assert "iphone 17" in reply.message
    moved = [result for result in reply.results if result.remembered]
    assert moved == [
        result for rank, result in enumerate(reply.results, 1) if rank < result.rank_without_memory
    ]
    assert moved


@pytest.mark.parametrize(
    ("query", "fact", "leading"),
    [
        ("e-reader sleeve", ("owns", "kindle"), ["Kindle"] * 3),
        ("moisturizer", ("skinType", "oily"), ["Oily"]),
        ("shampoo", ("hairType", "curly"), ["Curly"]),
        ("pet food", ("pet", "dog"), ["Dog"] * 3),
        ("cookies", ("diet", "keto"), ["Pecan"]),
        ("jeans", ("clothingSize", "38"), ["Relaxed"]),
        ("running shoes", ("shoeSize", "11"), ["Men's", "Men's", "Everyday"]),
    ],
)
def test_each_kind_of_fact_lifts_what_suits_it(query, fact, leading):
    titles = " ".join(result.title for result in after([query], profile(fact)).results[: len(leading)])
    assert all(titles.count(word) == leading.count(word) for word in leading)


@pytest.mark.parametrize(
    "messages",
    [
        ["phone case for my wife"],
        ["pixel 9 case"],
        ["desk lamp"],
        ["phone case", "it's for my niece", *["black"] * 15],
    ],
)
def test_a_fact_that_does_not_apply_changes_nothing_and_is_not_named(messages):
    reply = after(messages, profile(("owns", "iphone 17")))
    assert (reply.results, reply.message, reply.remembered) == (
        after(messages).results,
        after(messages).message,
        [],
    )


def test_a_fact_that_moves_nothing_is_not_named():
    reply = after(["phone case"], profile(("owns", "iphone 8")))
    assert (reply.remembered, reply.message) == ([], after(["phone case"]).message)


def test_a_liked_brand_only_nudges():
    results = after(["phone case"], profile(liked=["shellwick"]), limit=99).results
    gains = [result.rank_without_memory - rank for rank, result in enumerate(results, 1)]
    assert max(gains) in (1, 2)


FACTS = [("owns", "iphone 17"), ("owns", "kindle"), ("shoeSize", "9"), ("clothingSize", "xl"), ("pet", "cat")]
PRODUCTS = ["phone case", "case", "charger", "sleeve", "boots", "shoes", "jacket", "pet food", "food", "toy"]
WISHES = [
    "black",
    "leather",
    "not red",
    "under $40",
    "around $25",
    "for pixel 9",
    "size 7",
    "waterproof",
    "forget that",
]


@settings(derandomize=True, max_examples=80, deadline=None)
@given(
    st.sampled_from(PRODUCTS),
    st.lists(st.sampled_from(WISHES), max_size=2),
    st.sets(st.sampled_from(FACTS), min_size=3).map(sorted),
    st.permutations(["torvane", "oakhollow", "cragwell"]),
)
def test_memory_keeps_the_matches_the_product_types_and_the_conversation(product, wishes, facts, brands):
    def standing(result):
        return KINDS[result.id], [reason for reason in result.reasons if not reason.startswith("costs")]

    messages = [product, *wishes]
    plain = after(messages, limit=len(CATALOG))
    recalled = after(messages, profile(*facts, liked=brands[:1], avoided=brands[1:2]), limit=len(CATALOG))
    assert sorted(result.id for result in recalled.results) == sorted(result.id for result in plain.results)
    assert list(map(standing, recalled.results)) == list(map(standing, plain.results))
    assert recalled.understood == plain.understood
    assert bool(recalled.remembered) == ([r.id for r in recalled.results] != [r.id for r in plain.results])
