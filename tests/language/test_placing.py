import pytest

from language.placing import place
from language.qualities import quality_of
from language.sizes import system_of
from language.spelling import normalize
from language.things import Thing, thing
from language.vocabulary import BUILT_IN


@pytest.mark.parametrize(
    ("value", "goods", "kind"),
    [
        ("iphone 17 pro", None, "phone"),
        ("galaxy watch 6", None, "smartwatch"),
        ("2018 honda civic", None, "car"),
        ("honda mower", None, "lawn-mower"),
        ("kindle scribe", None, "e-reader"),
        ("zorbo kiln", None, "kiln"),
        ("parrot anafi", None, "drone"),
        ("compaq presario", None, "laptop"),
        ("old electric scooter", None, "electric-scooter"),
        ("hp 4100", "ink", "printer"),
        ("zorbo", "wiper blades", "car"),
        ("dewalt", None, None),
        ("jeep wrangler sahara", None, "car"),
        ("ford ranger xlt", None, "car"),
        ("whirlpool refrigerator ed5ghexnq00", None, "refrigerator"),
    ],
)
def test_thing_gets_its_kind_from_noun_line_maker_or_goods(value, goods, kind):
    assert place(BUILT_IN, "owns", value, None, goods) == (kind,)


def test_thing_has_its_parts():
    assert thing(BUILT_IN, "2018 civic") == Thing(
        "car", "honda", "civic", ("2018",), {"2018", "honda", "civic"}
    )


@pytest.mark.parametrize(
    ("key", "value", "goods"),
    [
        ("owns", "zorbo 11", "filters"),
        ("owns", "zorbo watch", None),
        ("owns", "z7 watch", None),
        ("owns", "zorbo iphone", None),
        ("owns", "parrot zorbo anafi", None),
        ("owns", "compaq zorbo", None),
        ("owns", "sony cre-c10", None),
        ("owns", "ipad proloquo2go", None),
        ("owns", "ipad zorbo", None),
        ("owns", "toyota interlock", None),
        ("owns", "toyota zorbo", "wiper blades"),
        ("owns", "toyota zorbo minivan", None),
        ("owns", "ford transit wav 2018", None),
        ("owns", "thinkpad jaws", None),
        ("owns", "iphone grndr", None),
        ("owns", "philips zorbostation", None),
        ("owns", "philips zorbostation humidifier", None),
        ("owns", "zorbo charger", None),
        ("owns", "zorbo", "ear tips"),
        ("owns", "knee scooter", None),
        ("owns", "kiln zorbo", None),
        ("owns", "insulin kiln", None),
        ("diet", "soft food", None),
        ("diet", "low sodium", None),
        ("pet", "alert dog", None),
        ("activity", "adaptive skiing", None),
        ("activity", "step work", None),
        ("brandLiked", "zorbitol", None),
        ("person", "sponsor", None),
        ("person", "zorbo", None),
        ("shoeSize", "orthotic 9", None),
        ("grind", "espresso", None),
    ],
)
def test_value_with_no_reason_to_be_harmless_is_unplaced(key, value, goods):
    assert place(BUILT_IN, key, value, None, goods) is None


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("pet", "old beagles"),
        ("pet", "zorbo tortoise"),
        ("diet", "gluten-free"),
        ("activity", "trail running"),
        ("brandAvoided", "Levi’s"),
        ("brandLiked", "black & decker"),
        ("hairType", "thick and curly"),
        ("household", "18-month-old"),
        ("bedSize", "cal king"),
        ("person", "7 year old son"),
        ("person", "friend thandiwe"),
        ("person", "moms"),
    ],
)
def test_known_value_is_placed(key, value):
    assert place(BUILT_IN, key, value)


def test_fact_of_an_unplaced_person_is_unplaced():
    assert place(BUILT_IN, "shoeSize", "9", "niece") and not place(BUILT_IN, "shoeSize", "9", "sponsee")


@pytest.mark.parametrize(
    ("key", "typed", "normalized", "system"),
    [
        ("shoeSize", "UK 9½", "uk 9.5", "uk"),
        ("shoeSize", "eleven", "eleven", "number"),
        ("shoeSize", "501", "501", None),
        ("clothingSize", "32 x 30", "32x30", "waist"),
        ("clothingSize", "X-Large", "xl", "letter"),
        ("clothingSize", "8", "8", "dress"),
        ("height", "5'4\"", "5 ft 4", "feet"),
        ("height", "5 foot 4 inches", "5 ft 4", "feet"),
        ("height", "five foot four", "five ft four", "feet"),
        ("height", "6ft", "6 ft", "feet"),
        ("height", "1,63 m", "163 cm", "metric"),
        ("height", "54", "54", None),
        ("braSize", "34 DD", "34dd", "band"),
        ("braSize", "34", "34", None),
        ("ringSize", "size 7 1/2", "7.5", "us"),
    ],
)
def test_size_has_one_spelling_and_a_system(key, typed, normalized, system):
    assert (normalize(key, typed), system_of(BUILT_IN.keys[key], normalized)) == (normalized, system)


def test_every_listed_value_is_placed_under_its_key():
    listed = [(name, value) for name, key in BUILT_IN.keys.items() for value in key.all_values]
    listed += [("owns", noun) for kind in BUILT_IN.kinds.values() for noun in kind.nouns]
    assert [each for each in listed if not place(BUILT_IN, *each)] == []


def test_every_listed_quality_is_found_in_each_of_its_spellings():
    key = BUILT_IN.qualities
    for value in key.all_values:
        assert {quality_of(BUILT_IN, each) for each in (value, *key.spellings.get(value, ()))} == {value}
