import pytest

from tests.extractors.verifier.cases import checked, rows


def values(spans):
    return [span.value for span in spans]


@pytest.mark.parametrize(
    "complaint",
    ["most of these are not even yellow", "are you dumb, these are still not yellow", "still not yellow"],
)
def test_colour_wanted_and_then_complained_about_is_not_avoided(complaint):
    reply = "Product converse Color yellow Avoid yellow Again"

    [intent] = checked(f"yellow converse // {complaint}", reply).intents

    assert (values(intent.colors), intent.colors_avoided, intent.corrected) == (["yellow"], [], True)


@pytest.mark.parametrize(
    "session", ["dress, not red", "dress // anything but red", "red dress // actually no red"]
)
def test_colour_ruled_out_is_avoided(session):
    [intent] = checked(session, "Product dress Avoid red").intents

    assert values(intent.colors_avoided) == ["red"]


def test_brands_wanted_and_avoided_cannot_be_swapped():
    [intent] = checked("adidas shoes, not nike", "Product shoes Brand nike Except adidas").intents

    assert (intent.brands, intent.brands_avoided) == ([], [])


def test_men_is_not_typed_in_women():
    [intent] = checked("women's jacket under $80", "Product jacket Feature men Budget under $80").intents

    assert (intent.attributes, intent.budget.value) == ([], "under $80")


def test_detail_is_tied_to_its_own_products_message():
    _, hat = checked("red scarf // red hat", "Product scarf Color red Product hat Color red").intents

    assert hat.colors[0].message == 1


@pytest.mark.parametrize(
    ("session", "product"), rows("thanks buddy => buddy\nok cheers => cheers\ngreat, thank you => thank you")
)
def test_thanks_are_no_product(session, product):
    assert checked(session, f"Product {product}").intents == []


@pytest.mark.parametrize(
    ("session", "product"), rows("thank you cards => thank you cards\nthanks, now a lamp => lamp")
)
def test_product_beside_thanks_is_kept(session, product):
    assert len(checked(session, f"Product {product}").intents) == 1


@pytest.mark.parametrize(
    ("session", "reply", "recipient"),
    rows("""
case for my kindle => Product case Mine => shopper
I need boots => Product boots Mine => shopper
boots // they're for me => Product boots Mine => shopper
case for my pixel and a scarf for my mom => Product case Mine => shopper
case for my pixel and a scarf for my mom => Product scarf Mine => unclear
I need boots for my niece => Product boots Mine => unclear
boots, my budget is 50 => Product boots Mine => unclear
my little pony games => Product games Mine => unclear
serum for oily skin => Product serum Mine => unclear
boots for my niece => Product boots For niece => someone_else
toddler nike shoes => Product shoes Brand nike For toddler => someone_else
mom jeans => Product jeans For mom => unclear
brother toner => Product toner For brother => unclear
shirt for men => Product shirt For men => unclear
"""),
)
def test_recipient_needs_words_that_name_it(session, reply, recipient):
    [intent] = checked(session, reply).intents

    assert intent.for_ == recipient
    assert (intent.person is not None) == (recipient == "someone_else")
