"""Whole conversations, as people have them, on a small general catalog."""

import json

import pytest

from copilot import Catalog, Copilot, Product
from copilot.index import disk
from tests.ledger.story import day, history_of, message

LISTINGS = """
boots | Trekka | Shoes/Boots | Brown Leather Boots | 80
boots-2 | Trekka | Shoes/Boots | Black Suede Boots | 90
runner | Puma | Shoes/Running Shoes | Blue Running Shoes | 60 | Sizes 8, 9, 10
runner-2 | Hoka | Shoes/Running Shoes | White Running Shoes | 120 | Sizes 11, 12
sneaker | Puma | Shoes/Sneakers | Court Sneakers | 55
sneaker-2 | Vans | Shoes/Sneakers | Canvas Sneakers | 45
briefs | Basix | Clothing/Underwear | Cotton Briefs Size 9 | 9
case | Shelly | Phones/Cases | Phone Case for iPhone 15 | 15
case-2 | Shelly | Phones/Cases | Phone Case for Pixel 8 | 15
charger | Volta | Phones/Chargers | Phone Charger for Pixel 8 | 20
charger-2 | Volta | Phones/Chargers | Phone Charger for iPhone 15 | 20
charger-3 | Volta | Garage/Chargers | Charger | 40
bar | Munch | Food/Snack Bars | Oat Snack Bars | 5 | Made with oats, honey and peanuts
bar-2 | Munch | Food/Snack Bars | Fruit Snack Bars | 5 | Peanut free
bar-3 | Munch | Food/Snack Bars | Cocoa Snack Bars | 4 | Dates and cocoa butter
bar-4 | Munch | Food/Snack Bars | Nutty Snack Bars | 4 | No peanuts added. May contain peanuts and whey
bar-5 | Munch | Food/Snack Bars | Mill Snack Bars | 4 | Not peanut free. Has milk
bar-6 | Munch | Food/Snack Bars | Seed Snack Bars | 4 | Cannot guarantee peanut free. Has milk
cookie | Munch | Food/Cookies | Crunchy Cookies | 3 | With roasted peanuts
cookie-2 | Munch | Food/Cookies | Plain Butter Cookies | 3
lamp | Lumo | Home/Lamps | Brass Desk Lamp | 70
lamp-2 | Lumo | Home/Lamps | Steel Desk Lamp | 25
lamp-3 | Lumo | Home/Lamps | Dimmable Touch Control Desk Lamp | 45
mats | Tread | Car/Floor Mats | Floor Mats for 2012-2015 Honda Civic | 30
mats-2 | Tread | Car/Floor Mats | Floor Mats for 2016-2021 Honda Civic | 35
lights | Lumo | Home/Lights | String Lights | 12
lights-2 | Lumo | Home/Lights | Linkable LED Shop Lights | 30
knob | Latcho | Hardware/Doors | Door Knob | 12
closer | Latcho | Hardware/Doors | Commercial Door Closer | 40
fan | Breezy | Home/Fans | Turbo Fan | 30
pad | Volta | Games/Controllers | Controller for Xbox One | 50
pad-2 | Volta | Games/Controllers | Controller for PlayStation 5 | 50
"""


def products():
    for line in LISTINGS.strip().splitlines():
        id, store, path, title, price, *description = line.split(" | ")
        fields = {"id": id, "store": store, "title": title, "price": price, "description": description}
        yield fields | {"categories": path.split("/"), "average_rating": 4.9 if id == "lamp" else 4}


CATALOG = Catalog(map(Product.model_validate, products()))


def chat(conversation, profile=None):
    copilot = Copilot(CATALOG)
    return [copilot.turn("c", text, profile=profile) for text in conversation.split(" > ")]


def ids(reply):
    return [result.id for result in reply.results]


@pytest.mark.parametrize(
    ("conversation", "first"),
    [
        ("boots > brown > actually running shoes", "runner runner-2"),
        ("phone case > also a charger", "charger charger-2"),
        ("case for my iphone 15 > also a charger", "charger-2"),
        ("sneakers > anything from puma?", "sneaker"),
        ("shoes > size 9", "runner"),
        ("desk lamp > cheapest", "lamp-2"),
        ("desk lamp > best rated", "lamp"),
        ("cheapest desk lamp", "lamp-2"),
        ("mats for a 2018 civic", "mats-2"),
        ("mats for a 2013 civic", "mats"),
        ("mats for a 2018 civic > sorry, 2013", "mats"),
        ("case for my iphone 15 > actually it's a pixel 8", "case-2"),
        ("snack bars for a peanut allergy", "bar-2 bar-3"),
        ("lamp > under 50 dollars but over 30", "lamp-3"),
        ("lamp > nothing under $60", "lamp"),
        ("shop lights", "lights-2"),
        ("door closer", "closer"),
    ],
)
def test_first_result_fits(conversation, first):
    assert ids(chat(conversation)[-1])[0] in first.split()


def test_another_product_drops_the_old_wishes():
    assert chat("boots > brown > actually running shoes")[-1].understood.wishes == []


@pytest.mark.parametrize("conversation", ["cheap lamp", "lamp > under fifty"])
def test_price_limits(conversation):
    assert sorted(ids(chat(conversation)[-1])) == ["lamp-2", "lamp-3"]


@pytest.mark.parametrize(
    "refusal",
    [
        *("no peanuts", "nothing containing peanuts", "no added peanuts", "no peanut ingredients"),
        *(
            "my son is allergic to peanuts",
            "he is alergic to peanuts",
            "peanut allergy",
            "for a peanut allergy",
        ),
        *("peanut free", "peanut and sesame free", "no soy > peanuts too", "no soy > and peanuts"),
    ],
)
def test_allergen_is_kept_out_everywhere_and_for_good(refusal):
    *_, bars, cookies = chat(f"snack bars > {refusal} > now i need cookies")
    assert (sorted(ids(bars)), ids(cookies)) == (["bar-2", "bar-3"], ["cookie-2"])
    claims = {result.id: any("has no" in reason for reason in result.reasons) for result in bars.results}
    assert claims == {"bar-2": True, "bar-3": False}


def test_allergen_is_known_by_its_sources_and_not_its_lookalikes():
    assert sorted(ids(chat("snack bars > no dairy")[-1])) == ["bar", "bar-2", "bar-3"]


@pytest.mark.parametrize("reply", ["ok", "no", "skip", "tell me more"])
def test_reply_with_no_wish_keeps_the_list(reply):
    before, after = chat(f"desk lamp > {reply}")
    assert ids(after) == ids(before)
    assert (before.results[0].title if reply == "tell me more" else "lamp") in after.message


@pytest.mark.parametrize(
    "conversation", ["shoes > no > skip > ok > whatever", "shoes > blue > puma > size 9"]
)
def test_no_question_is_asked_twice(conversation):
    asked = [reply.question.attribute for reply in chat(conversation) if reply.question]
    assert asked and len(asked) == len(set(asked))


def test_unknown_brand_is_named_and_not_mended():
    reply = chat("fan by turbi")[-1]
    assert "turbi" in reply.message and "turbo" not in reply.understood.wishes


def profile_of(*texts):
    return history_of(*(message(text, day(n)) for n, text in enumerate(texts))).profile(day(len(texts)))


@pytest.mark.parametrize(
    ("texts", "query", "first", "why"),
    [
        (["owns=ps5!"], "controller", "pad-2", "ps5"),
        ([f"prefers=dimmable>{n}" for n in range(3)], "desk lamp", "lamp-3", "often ask"),
        (["shoeSize=9@dad!"], "running shoes for my dad", "runner", "this person"),
    ],
)
def test_memory_reorders_and_says_why(texts, query, first, why):
    plain, reply = chat(query)[-1], chat(query, profile_of(*texts))[-1]
    assert ids(reply)[0] == first != ids(plain)[0] and sorted(ids(reply)) == sorted(ids(plain))
    assert why in reply.message


def test_index_is_kept_until_its_file_changes_or_it_is_damaged_or_out_of_date(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOPPER_LEDGER_INDEXES", str(kept := tmp_path / "indexes"))
    path, reads = tmp_path / "catalog.jsonl", []

    def start(rows, changes=()):
        path.write_text("\n".join(map(json.dumps, rows)))
        index = disk.indexed(path, lambda: reads.append(1) or map(Product.model_validate, rows), b"", changes)
        return Copilot(Catalog(index)).turn("c", "desk lamp"), len(reads)

    rows = list(products())
    first, _ = start(rows)
    assert start(rows) == (first, 1)
    [file] = kept.iterdir()
    file.write_bytes(file.read_bytes()[:-200])
    assert start(rows) == (first, 2)
    assert [start(rows[1:], changes=[0.0])[1] for _ in range(2)] == [3, 4]
    for size in range(10, 16):
        start(rows[:size])
    assert len(list(kept.iterdir())) == disk.KEPT
