import pytest

from copilot import Catalog, Copilot, Product


def results(products, *messages):
    copilot = Copilot(Catalog(products))
    return [copilot.turn("c", message) for message in messages][-1].results


def ids(products, *messages):
    return [result.id for result in results(products, *messages)]


def titled(*titles):
    return [Product(id=title, title=title) for title in titles]


@pytest.mark.parametrize(
    ("wish", "line"),
    [
        ("polarized", "Non-Polarized"),
        ("latex", "Latex free, and kind to the skin"),
        ("lining", "Lining: No"),
        ("glue", "Made without any glue"),
        ("leather", "Faux leather"),
        ("nickel", "Free of lead or nickel"),
        ("gluten", "Gluten-free gift"),
    ],
)
def test_a_listing_that_denies_something_is_last_when_it_is_wanted_and_first_when_refused(wish, line):
    lines = {"denies": line, "silent": "Light to wear", "has": f"Light to wear, {wish}"}
    products = [Product(id=name, title="Hat", features=[text]) for name, text in lines.items()]
    assert ids(products, "hat", f"no {wish}") == ["denies", "silent"]
    found = results(products, "hat", wish)
    assert [(result.id, result.reasons[-1]) for result in found] == [
        ("has", f"has “{wish}”"),
        ("silent", f"lacks “{wish}”"),
        ("denies", f"lacks “{wish}”"),
    ]


@pytest.mark.parametrize(
    ("wish", "title"),
    [
        ("cotton", "Socks, cotton free size"),
        ("cotton", "No show cotton socks"),
        ("organic", "Socks of organic free range wool"),
        ("warm", "Socks that are not only warm"),
    ],
)
def test_what_only_looks_like_a_denial_is_none(wish, title):
    products = titled("Socks", title)
    assert results(products, "socks", wish)[0].reasons[-1] == f"has “{wish}”"
    assert ids(products, "socks", f"not {wish}") == ["Socks"]


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("faux leather", "Faux leather bag"),
        ("vegan leather", "Faux leather bag"),
        ("unpadded", "Non padded bag"),
    ],
)
def test_a_denial_meets_the_wish_for_it(typed, listed):
    assert ids(titled("Leather bag", "Padded bag", listed), "bag", typed)[0] == listed


@pytest.mark.parametrize("refused", ["faux fur", "faux leather"])
def test_a_denial_can_be_refused(refused):
    assert ids(titled("Wool coat", f"Coat in {refused}"), "coat", f"no {refused}") == ["Wool coat"]


@pytest.mark.parametrize("wish", ["padded wireless", "padded and non-wired"])
def test_a_wish_for_one_denial_is_no_wish_for_another(wish):
    found = results(titled("Non-padded non-wired bra", "Padded non-wired bra"), "bra", wish)
    assert found[0].id == "Padded non-wired bra"
    assert found[0].reasons != found[1].reasons


def test_a_brands_name_is_no_denial_and_no_colour():
    free = Product(id="free", title="Oak Free 5 shoes", store="Oak")
    assert ids([*titled("Plain shoes"), free], "shoes", "no oak") == ["Plain shoes"]
    branded = Product(id="blue", title="Red Otter blue shoes", store="Red Otter")
    products = [branded, Product(id="red", title="Soft Otter red laced shoes")]
    assert [result.reasons[-1] for result in results(products, "red shoes")] == ["has “red”", "lacks “red”"]
    assert ids(products, "shoes", "not red") == ["blue"]
    assert ids(products, "red otter shoes")[0] == "blue"


def test_a_noun_that_only_describes_another_product_does_not_make_it_that_kind():
    shirts = [Product(id=f"shirt {n}", title="Plain T-shirt", categories=["T-shirts"]) for n in range(2)]
    products = [*titled("Pack of 3 T-shirt Bras"), *shirts]
    assert ids(products, "t-shirt", "pack of three") == ["shirt 0", "shirt 1"]
    assert ids(products, "t-shirt bra") == ["Pack of 3 T-shirt Bras"]


def test_one_piece_is_a_name():
    assert ids(titled("2 piece mug set", "Striped one-piece"), "one piece") == ["Striped one-piece"]


def shirts(name, count, *features, **fields):
    return [
        Product(id=f"{name} {n}", title="Shirt", features=[line.format(n) for line in features], **fields)
        for n in range(count)
    ]


def test_products_that_no_question_would_single_out_get_the_page_but_not_the_first_place():
    unusual = shirts("unusual", 12, "Reversible", "Batch {}", "Loom {}")
    common = shirts("common", 12, "Imported", "Reversible", "Machine wash")
    found = ids([*common, *unusual], "shirt, reversible")
    assert [name.split()[0] for name in found] == ["unusual"] + ["common"] * 9


def test_no_product_yields_the_page_to_one_that_meets_the_conversation_less():
    unusual = shirts("unusual", 10, "Batch {}", description="Reversible")
    common = shirts("common", 200, "Imported", description="Reversible collar")
    assert set(ids([*common, *unusual], "shirt, reversible batch")) == {product.id for product in unusual}


@pytest.mark.parametrize(
    ("message", "right", "wrong"),
    [
        ("blue shirt, no plaid", "Blue shirt", "Blue checked shirt"),
        ("shirt, long sleeves", "Shirt, short hem and long sleeves", "Shirt, long hem and short sleeves"),
    ],
)
def test_no_product_yields_the_page_to_one_that_only_has_the_words(message, right, wrong):
    unusual = [Product(id=f"right {n}", title=right, features=[f"Batch {n}"]) for n in range(10)]
    common = [Product(id=f"wrong {n}", title=wrong, features=["Imported"]) for n in range(30)]
    assert {result.title for result in results([*common, *unusual], message)} == {right}


@pytest.mark.parametrize(
    ("message", "refused"),
    [("Not yellow. Jeans please", ["yellow"]), ("jeans, not black and coffee", ["black", "coffee"])],
)
def test_a_brands_name_has_only_its_own_punctuation(message, refused):
    catalog = Catalog(
        Product(id=name, title="Jeans", store=name) for name in ("Yellow Jeans", "Black Coffee")
    )
    understood = Copilot(catalog).turn("c", message).understood
    assert (understood.product, understood.exclusions) == ("jeans", refused)


BRANDS = [
    "In Bloom",
    "Oak & Otter",
    "Oak",
    "J.R. Fenwick Co.",
    "J.R. Fenwick Co. Kids",
    "Next Look",
    "Ride by Tamsel",
]


@pytest.mark.parametrize("refusal", ["not {}", "no {} please", "anything but {}", "I don't want {}"])
@pytest.mark.parametrize(
    ("typed", "gone"),
    [
        ("Oak & Otter", ["Oak & Otter"]),
        ("oak and otter", ["Oak & Otter"]),
        ("J.R. Fenwick Co.", ["J.R. Fenwick Co.", "J.R. Fenwick Co. Kids"]),
        ("Next Look", ["Next Look"]),
        ("In Bloom", ["In Bloom"]),
        ("Ride by Tamsel", ["Ride by Tamsel"]),
    ],
)
def test_a_brand_of_several_words_is_refused_as_one(refusal, typed, gone):
    products = [Product(id=brand, title="Shirt", store=brand, features=["Next day"]) for brand in BRANDS]
    assert set(BRANDS) - set(ids(products, "shirt", refusal.format(typed))) == set(gone)
