import pytest

from copilot import Catalog, Copilot
from copilot.index.product import Product

CATALOG = Catalog.sample()


def after(*messages):
    copilot = Copilot(CATALOG)
    return [copilot.turn("c", message) for message in messages][-1]


def titles(reply):
    return [result.title for result in reply.results]


@pytest.mark.parametrize(
    ("message", "product", "wishes"),
    [
        ("boots", "boots", []),
        ("Hi! Could you help me find a desk lamp? Just browsing", "desk lamp", []),
        ("case for my iPhone17", "case", ["iphone 17"]),
        ("black leather boots size 9", "boots", ["black leather", "size 9"]),
        ("waterproof, and I need a jacket for women", "women jacket", ["waterproof"]),
        ("I can't find a decent jacket", "jacket", []),
        ("blak lether jakcet", "jacket", ["black leather"]),
        ("I don't have a jacket and need one", "jacket", []),
        ("my sister says I could do with a blk jacket, long story short", "jacket", ["blk"]),
        ("boo\udce9ts", "boots", []),
        ("desklamp", "desk lamp", []),
    ],
)
def test_an_opening_gives_the_product_and_the_wishes(message, product, wishes):
    understood = after(message).understood
    assert (understood.product, understood.wishes) == (product, wishes)


@pytest.mark.parametrize(
    "message",
    [
        "forget the hood, I need leather",
        "scratch that. leather",
        "never mind what I said before: leather",
        "changed my mind, leather instead",
        "leather rather than hooded",
        "swap hooded for leather",
        "leather over hooded",
        "forget the hoodie, leather",
        "hooded isn't important any more, leather is",
        "I know I said hooded but I'd rather have leather",
        "the hood isn't a must, leather is",
        "can we lose the hood and go leather",
        "I'm over the hood, leather please",
        "instead of hooded can we do leather",
        "actualy ignroe my earleir wish, lether",
    ],
)
def test_a_change_of_mind_removes_the_old_wish_and_keeps_the_rest(message):
    reply = after("a jacket, hooded", "black", message)
    assert reply.mode == "override"
    assert (reply.understood.product, reply.understood.wishes) == ("jacket", ["black", "leather"])
    assert reply.understood.overridden == ["hooded"]
    assert "Biker" in titles(reply)[0]


@pytest.mark.parametrize(
    ("messages", "wishes"),
    [
        (["red phone case", "blue"], ["blue"]),
        (["red phone case", "blue too"], ["red", "blue"]),
        (["black leather boots", "actually suede"], ["black", "suede"]),
        (["black boots size 9", "size 10"], ["black", "size 10"]),
        (["case for iphone 13", "for iphone 17"], ["iphone 17"]),
        (["black boots", "leather", "scratch that"], ["black"]),
        (["black boots", "leather", "forget the colour"], ["leather"]),
        (["black boots", "actually, waterproof"], ["black", "waterproof"]),
    ],
)
def test_a_new_value_replaces_only_its_rival(messages, wishes):
    assert after(*messages).understood.wishes == wishes


@pytest.mark.parametrize(
    "message",
    [
        "no",
        "no preference",
        "I trust your judgment",
        "that covers it",
        "none of these suit me",
        "not those boots",
    ],
)
def test_small_talk_changes_no_wish(message):
    understood = after("black boots", message).understood
    assert (understood.product, understood.wishes, understood.exclusions) == ("boots", ["black"], [])


def test_browsing_becomes_buying_with_the_first_wish():
    assert (after("boots").mode, after("boots", "waterproof").mode) == ("browsing", "buying")


@pytest.mark.parametrize("message", ["desk lamp", "now show me a desk lamp", "forget the case, a desk lamp"])
def test_another_product_starts_with_no_wishes(message):
    understood = after("red phone case under $30", message).understood
    assert (understood.product, understood.wishes, understood.budget) == ("desk lamp", [], None)


def test_a_product_that_comes_with_another_is_a_wish():
    understood = after("charger", "with a cable").understood
    assert (understood.product, understood.wishes) == ("charger", ["cable"])


@pytest.mark.parametrize(
    "words", ["not leather or suede", "no leather, no suede", "I don't want leather or suede"]
)
def test_an_exclusion_filters(words):
    reply = after("boots", words)
    assert reply.understood.exclusions == ["leather", "suede"]
    assert len(reply.results) == 5
    assert all("Rain" in title or "Snow" in title or "Winter" in title for title in titles(reply))


def test_a_listing_that_is_free_of_the_excluded_thing_stays():
    assert "Salmon" in " ".join(titles(after("cat food", "no grain")))


def test_a_later_wish_lifts_an_exclusion():
    assert after("boots, not leather", "leather is fine").understood.exclusions == []


@pytest.mark.parametrize(
    ("words", "budget"),
    [
        ("under $30", "up to 30"),
        ("under fifty dollars", "up to 50"),
        ("a hundred bucks max", "up to 100"),
        ("no more than a thousand", "up to 1,000"),
        ("between five hundred and a thousand", "500 to 1,000"),
        ("between one hundred and fifty and two hundred", "150 to 200"),
        ("30 bucks max", "up to 30"),
        ("I don't want to pay more than 30", "up to 30"),
        ("my budget is 1,200", "up to 1,200"),
        ("between 20 and 40", "20 to 40"),
        ("around €25.50", "around 25.5"),
        ("at least 50 dollars", "from 50"),
        ("under 40 pounds", "up to 40"),
        ("Item Weight: 1.57 Pounds", None),
        ("under 2 kg", None),
        ("about 30 inches tall", None),
        ("size 10", None),
    ],
)
def test_a_budget_is_read_and_a_measure_is_not(words, budget):
    assert after("lamp", words).understood.budget == budget


def test_a_budget_filters_until_it_is_waived():
    assert sorted(result.price for result in after("lamp under $30").results) == [21, 25, 27]
    assert len(after("lamp under $30", "price doesn't matter").results) == 10


def test_cheaper_halves_the_prices_shown():
    assert max(result.price for result in after("lamp", "too expensive").results) == 39


@pytest.mark.parametrize(
    "message",
    [
        "why not leather",
        "I wouldn't mind leather",
        "can't do without leather",
        "I don't want one without leather",
        "I don't want anything except leather",
        "dealbreaker if it's not leather",
        "I won't buy it unless it's leather",
        "I don't mind as long as it's leather",
        "please don't forget it must be leather",
        "not looking for anything fancy just leather",
        "I don't know if you have leather",
        "not only leather",
        "no and leather",
        "do u sell them w/ leather",
    ],
)
def test_a_wish_in_negative_words_or_shorthand_is_a_wish(message):
    understood = after("black jacket", message).understood
    assert (understood.wishes, understood.exclusions) == (["black", "leather"], [])


@pytest.mark.parametrize(
    "message",
    ["I'm allergic to leather", "leather is out of the question", "w/o leather", "I wouldn't want leather"],
)
def test_a_refusal_in_other_words_is_an_exclusion(message):
    understood = after("black jacket", message).understood
    assert (understood.wishes, understood.exclusions) == (["black"], ["leather"])


def test_what_need_not_be_so_is_neither_wanted_nor_ruled_out():
    understood = after("black jacket", "it doesn't have to be black").understood
    assert (understood.wishes, understood.exclusions) == ([], [])


def test_a_listing_that_names_the_lack_comes_first():
    features = ["back zip", "back pocket", "no back strap", "back seam", "back logo"]
    catalog = Catalog(Product(id=line, title="Sandals", features=[line]) for line in features)
    assert Copilot(catalog).turn("c", "sandals, no back strap").results[0].id == "no back strap"


def test_another_audience_replaces_the_first():
    understood = after("boots for men", "sorry, for women").understood
    assert (understood.product, understood.wishes) == ("women boots", [])


def test_a_relative_suggests_the_department():
    assert "Women's" in titles(after("jacket for my wife"))[0]


@pytest.mark.parametrize(
    ("message", "budget"),
    [("not too expensive", "up to 43.5"), ("pricier ones", "from 43.5"), ("cheap boots", "up to 95")],
)
def test_talk_of_price_is_relative_to_the_same_product(message, budget):
    assert after("lamp", message).understood.budget == budget


def test_a_shrug_keeps_the_list_when_there_is_no_other_and_a_refusal_does_not():
    assert titles(after("jacket", "dunno")) == titles(after("jacket"))
    assert titles(after("jacket", "none of these")) == []


@pytest.mark.parametrize(
    ("message", "place"),
    [
        ("tell me more about the first one", 0),
        ("what's the fourth one made of?", 3),
        ("details on the last", -1),
    ],
)
def test_a_question_about_a_result_gets_its_details_and_keeps_the_list(message, place):
    shown, reply = after("lamp").results, after("lamp", message)
    assert reply.message.startswith(shown[place].title)
    assert f"{shown[place].price:.2f}" in reply.message
    assert reply.results == shown


def test_a_question_about_no_known_result_is_asked_back():
    assert after("lamp", "tell me more about number 40").message.startswith("Which one?")


def test_a_place_answers_the_question_of_which_result():
    assert after("lamp", "tell me more", "3").message.startswith(after("lamp").results[2].title)


@pytest.mark.parametrize(
    ("message", "refused"),
    [
        ("nothing in red please", "red"),
        ("not in black", "black"),
        ("not for kids", "kids"),
        ("not Cragwell", "cragwell"),
        ("non-leather", "leather"),
        ("leather free boots", "leather"),
    ],
)
def test_a_plain_refusal_is_never_a_wish(message, refused):
    understood = after("boots", message).understood
    assert (understood.product, understood.wishes, understood.exclusions) == ("boots", [], [refused])


@pytest.mark.parametrize(
    ("messages", "product", "wishes"),
    [
        (["jacket", "actually I want boots"], "boots", []),
        (["leather jacket", "no longer leather"], "jacket", []),
        (["boots for my wife", "actually for my son"], "boots for son", []),
    ],
)
def test_a_later_message_corrects_an_earlier_one(messages, product, wishes):
    understood = after(*messages).understood
    assert (understood.product, understood.wishes, understood.exclusions) == (product, wishes, [])


@pytest.mark.parametrize(
    "message",
    ["leather or suede", "leather or suede please", "it can be leather or suede", "either leather or suede"],
)
def test_alternatives_are_wishes(message):
    understood = after("boots", message).understood
    assert (" ".join(understood.wishes), understood.exclusions) == ("leather suede", [])


@pytest.mark.parametrize("message", ["no rush", "no problem", "no worries", "not bad", "no clue"])
def test_small_talk_refuses_nothing(message):
    assert after("boots", message).understood.exclusions == []


@pytest.mark.parametrize(
    "message",
    [
        "no leather, suede or rubber",
        "I don't like leather, suede, or rubber",
        "avoid leather, suede and rubber",
    ],
)
def test_a_refusal_covers_its_whole_list(message):
    understood = after("boots", message).understood
    assert (understood.wishes, understood.exclusions) == ([], ["leather", "suede", "rubber"])
