import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from copilot import MAX_MESSAGE, Catalog, Copilot, Product

CATALOG = Catalog.sample()


@pytest.fixture
def copilot():
    return Copilot(CATALOG)


def ids(reply):
    return [result.id for result in reply.results]


def shop(*titles, **fields):
    return Copilot(Catalog(Product(id=str(n), title=title, **fields) for n, title in enumerate(titles)))


def test_the_list_is_full_and_holds_only_the_product_asked_for(copilot):
    results = copilot.turn("c", "blue phone case").results
    assert len(results) == 10
    assert all("Phone Case" in result.title for result in results)
    assert [result.title.endswith("Blue") for result in results] == [True] * 3 + [False] * 7


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("dresses", "Dress"),
        ("moisturiser", "Moisturizer"),
        ("gray tee", "T-shirt, Grey"),
        ("biscuits", "Cookies"),
    ],
)
def test_plurals_and_synonyms_find_the_product(copilot, typed, found):
    assert found in copilot.turn("c", typed).results[0].title


def test_a_real_word_that_the_shop_lacks_is_not_mended_into_another(copilot):
    reply = copilot.turn("c", "table")
    assert reply.results == []
    assert "No listing mentions “table”" in reply.message


def test_what_the_shop_lacks_is_named_as_typed_until_something_else_is_wanted(copilot):
    for message in ("I want a shaver", "under $200", "none of these"):
        reply = copilot.turn("c", message)
        assert (reply.message, reply.results) == ("No listing mentions “shaver”. Try other words.", [])
    assert copilot.turn("c", "a lamp").message.startswith("Best matches")


@pytest.mark.parametrize(
    "query", ["2 way radios long range", "back posture corrector", "5 minute whitening gel"]
)
def test_every_word_of_a_plain_search_counts(query):
    understood = shop(", ".join(query.split()), "Lamp").turn("c", query).understood
    assert sorted(" ".join([understood.product, *understood.wishes]).split()) == sorted(
        set(query.split()) - {"way"}
    )


@pytest.mark.parametrize(
    ("typed", "listed", "other"),
    [
        ("dark blue shirt", "Navy shirt", "Dark green shirt"),
        ("shirt with a grandad collar", "Shirt, mandarin collar", "Shirt, spread collar"),
        ("bluish shirt", "Blue shirt", "Blush shirt"),
        ("denim pants", "Jeans", "Linen pants"),
        ("shoes, no laces", "Slip-on shoes", "Buckled shoes"),
        ("shirt, no plaid", "Striped shirt", "Checked shirt"),
    ],
)
def test_the_listing_that_means_what_was_typed_comes_first(typed, listed, other):
    assert shop(other, listed).turn("c", typed).results[0].title == listed


def test_a_product_that_only_mentions_the_one_asked_for_does_not_fill_the_list():
    charger = Product(id="charger", title="Charger", features=["Works through a phone case"])
    copilot = Copilot(Catalog([charger, Product(id="case", title="Phone case")]))
    assert ids(copilot.turn("c", "phone case")) == ["case"]
    assert ids(copilot.turn("c", "none of these")) == []


def test_another_kind_of_product_is_shown_only_if_it_is_far_nearer_the_wishes():
    copilot = shop("Steel mug", "Green ceramic planter with drainage holes")
    assert ids(copilot.turn("a", "mug, green")) == ["0"]
    assert ids(copilot.turn("b", "mug, green, ceramic, drainage holes")) == ["1", "0"]


@pytest.mark.parametrize(
    ("message", "kind"), [("blue dress", "Dress"), ("dress, blue, silicone", "Dress"), ("red lamp", "Lamp")]
)
def test_a_wish_that_only_other_products_meet_does_not_bring_them_in(copilot, message, kind):
    titles = [result.title for result in copilot.turn("c", message).results]
    assert titles
    assert all(kind in title for title in titles)


def test_a_kindred_word_in_some_listing_is_no_answer():
    assert shop("Tomato soup").turn("c", "red").results == []


def test_a_model_is_not_its_larger_edition(copilot):
    assert "iPhone 17," in copilot.turn("c", "case for my iPhone 17").results[0].title
    assert "iPhone 17 Pro" in copilot.turn("d", "case for my iPhone 17 Pro").results[0].title


def test_a_colours_shorthand_is_no_new_product_though_a_category_has_it():
    shirts = [
        Product(id=colour, title=f"{colour} shirt", categories=["Shirts"]) for colour in ("Red", "Black")
    ]
    others = [Product(id="hat", title="Black hat"), Product(id="odd", title="Socks", categories=["AB-BLK"])]
    copilot = Copilot(Catalog([*shirts, *others]))
    copilot.turn("c", "shirt")
    assert ids(copilot.turn("c", "blk")) == ["Black", "Red"]


@pytest.mark.parametrize(
    "line",
    [
        "No need to change after the gym",
        "Forget about ironing for good",
        "Woven from long combed fibres that wear well, not easy to shrink",
    ],
)
def test_a_line_pasted_from_a_listing_is_a_wish_whatever_its_words(line):
    copilot = Copilot(
        Catalog(Product(id=text, title="Red shirt", features=[text]) for text in ("Soft", line))
    )
    copilot.turn("c", "shirt, red")
    reply = copilot.turn("c", line)
    assert (ids(reply)[0], reply.understood.overridden, reply.understood.exclusions) == (line, [], [])


def test_a_product_that_was_passed_over_still_beats_one_without_the_wish():
    copilot = Copilot(
        Catalog([Product(id="seen", title="Red shirt"), Product(id="other", title="Blue shirt")])
    )
    assert ids(copilot.turn("c", "shirt", limit=1)) == ["seen"]
    assert ids(copilot.turn("c", "red", limit=1)) == ["seen"]


def test_words_side_by_side_beat_the_same_words_apart():
    copilot = shop("Shirt with a long hem and short sleeves", "Shirt with a short hem and long sleeves")
    assert ids(copilot.turn("c", "shirt, long sleeves")) == ["1", "0"]


@pytest.mark.parametrize("typed", ["no show socks", "drop earrings"])
def test_a_cue_word_in_a_products_name_is_no_cue(typed):
    copilot = shop("Wool socks", "Stud earrings", "No show socks", "Drop earrings")
    assert copilot.turn("c", typed).results[0].title.lower() == typed


def test_what_was_turned_down_comes_back_only_under_other_wishes(copilot):
    first = ids(copilot.turn("c", "phone case"))
    second = ids(copilot.turn("c", "none of these"))
    assert (len(first), len(second), len({*first, *second})) == (10, 8, 18)
    assert "That was everything" in copilot.turn("c", "not these").message
    assert set(ids(copilot.turn("c", "red"))) & set(first)


def test_thanks_keeps_the_list_and_asks_nothing(copilot):
    first = copilot.turn("c", "phone case")
    thanked = copilot.turn("c", "thanks, I'll take the first one")
    assert (ids(thanked), thanked.question) == (ids(first), None)


def test_reasons_say_what_is_met_and_what_is_not(copilot):
    results = copilot.turn("c", "boots, red, waterproof, not rubber, under $100").results
    [red] = [result for result in results if "Red" in result.title]
    assert red.reasons == [
        "matches “boots”",
        "has “red”",
        "lacks “waterproof”",
        "is not “rubber”",
        "costs 99.00, for a budget of up to 100",
    ]


def questions_until_none(copilot, opening):
    asked = []
    reply = copilot.turn("c", opening, limit=1)
    while reply.question:
        asked.append(reply.question)
        reply = copilot.turn("c", "no preference", limit=1)
    return asked


def test_it_asks_about_what_splits_the_candidates_and_only_once():
    colours = ["Red", "Blue", "Green", "Black"] * 5
    asked = questions_until_none(shop(*(f"{colour} cotton shirt" for colour in colours)), "shirt")
    narrow = [question for question in asked if question.attribute not in ("other", "feature")]
    assert [question.attribute for question in narrow] == ["color"]
    assert sorted(narrow[0].options) == ["black", "blue", "green", "red"]


def test_it_does_not_ask_what_it_was_told(copilot):
    asked = {question.attribute for question in questions_until_none(copilot, "black phone case under $40")}
    assert "material" in asked
    assert not asked & {"color", "budget", "category"}


def test_the_idlest_conversation_is_forgotten():
    copilot = Copilot(CATALOG, max_conversations=2)
    for conversation in "abac":
        copilot.turn(conversation, "boots")
    assert [copilot.turn(conversation, "red").understood.product for conversation in "ab"] == ["boots", ""]


def test_threads_get_the_replies_that_they_would_get_alone(copilot):
    def chat(searcher, name):
        return [searcher.turn(name, message) for message in (name.split("-")[0], "black", "none of these")]

    names = [f"{product}-{number}" for product in ("boots", "lamp", "jacket") for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda name: chat(copilot, name), names))
    assert together == [chat(Copilot(CATALOG), name) for name in names]


def test_an_overlong_message_is_refused(copilot):
    with pytest.raises(ValueError, match="4,000"):
        copilot.turn("c", "x" * (MAX_MESSAGE + 1))


WORDS = "no|not|forget|swap|for|with|size|any|and|but|,|.|:|$|0|9|under|red|men|boots|lamp|instead|i said|\0"


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(WORDS.split("|")), max_size=8).map(" ".join) | st.text(), max_size=5)
)
def test_any_messages_get_a_reply_with_distinct_results(messages):
    copilot = Copilot(CATALOG)
    for message in messages:
        reply = copilot.turn("c", message)
        assert reply.message
        assert len(set(ids(reply))) == len(reply.results) <= 10


def test_importing_the_planner_loads_no_search_index():
    loaded = "sorted({'numpy', 'copilot.index.catalog'} & set(sys.modules))"
    code = f"import sys, copilot.memory.planner; print({loaded})"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_the_product_is_found_though_hundreds_of_others_meet_the_wishes_better():
    wished = "Scarlet quilted velvet brocade paisley"
    others = [Product(id=f"other {n}", title=f"{wished} pillow") for n in range(400)]
    dresses = [Product(id=f"dress {n}", title="Dress") for n in range(400)]
    results = Copilot(Catalog([*others, *dresses])).turn("c", "dress, quilted velvet").results
    assert [result.title for result in results] == ["Dress"] * 10
