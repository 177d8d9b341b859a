"""A right reading must come through whole: a verifier that drops the truth leaves an empty ledger."""

import pytest

from extractors.prompted.form import parse
from tests.extractors.verifier.cases import checked, claimed, facts, people, rows

STATED = """
will this fit my brother lb-6800? => Said Own brother lb-6800
I'm 5'4" about 118 lbs => Said Height 5'4"
I'm 5'6 and usually a medium => Said Wear medium Said Height 5'6
it fits me well (5'4, 34b) => Said Height 5'4 Said Bra 34b
what size if I wear a 9 in boots => Said Foot 9
I have a 70 lb. boxer => Said Pet boxer
I have a 2012 Civic, will this fit? => Said Own 2012 civic
my ring size is 7 => Said Ring 7
I'm a women's 11, show me clogs => Said Foot 11
my feet are a 10 and a half => Said Foot 10 and a half
I want a case for my Pixel => Said Own pixel
i dont like these i wear a 9 => Said Foot 9
I don’t like these, I wear a 9 => Said Foot 9
IM A SIZE11 IN BOOTS => Said Foot 11
this charger doesn't fit my iPhone17 => Said Own iphone17
not sure if it works with my Kobo Clara => Said Own kobo clara
filters for my Zorblatt => Said Own zorblatt
my brother gave me his old Xbox => Said Own xbox
just bought a ps5 => Said Own ps5
I drive a 2015 Honda Civic, need wipers => Said Own 2015 honda civic
I fly a DJI Mini 3 => Said Own dji mini 3
my phone is a galaxy a15 => Said Own galaxy a15
case for my phone // it's a pixel 8 => Said Own pixel 8
my wife got me a kindle => Said Own kindle
i have a kindle and an ipad => Said Own kindle Said Own ipad
i have an iphone 13 need a case => Said Own iphone 13
I sold my kindle case, need another => Said Own kindle
my iphone 12 died, need a charger => Said Own iphone 12
I want a new laptop bag but I already have a MacBook Air => Said Own macbook air
let me know if you have boots i wear a 9 => Said Foot 9
I'm a 34 => Said Wear 34
my shoe size is 10.5 => Said Foot 10.5
I wear a medium in shirts and a 32 in jeans => Said Wear medium Said Wear 32
I wear 32x30 => Said Wear 32x30
I'm usually a women's 8 wide in sneakers => Said Foot 8
I wear a 9 not a 10 => Said Foot 9
yoga mat // I wear a medium => Said Wear medium
running shoes, I wear a 9 // sorry, I meant 10 => Said Foot 10
moisturizer for my dry, sensitive skin => Said Skin dry Said Skin sensitive
my skin's really oily => Said Skin oily
ive always had thick curly hair => Said Hair thick Said Hair curly
I'm a runner with oily skin => Said Skin oily Said Activity runner
im vegan and gluten free => Said Diet vegan Said Diet gluten free
as a vegetarian I need more protein => Said Diet vegetarian
I'm on keto => Said Diet keto
I've been vegan for six years => Said Diet vegan
my wife and I are vegetarian => Said Diet vegetarian Person wife Said Diet vegetarian
harness for my leonberger => Said Pet leonberger
we have two cats => Said Pet cats
my dog is a beagle => Said Pet beagle
bed for my 10 year old golden retriever => Said Pet golden retriever
my dog's bed is too small => Said Pet dog
my cat scratches everything => Said Pet cat
I play tennis => Said Activity tennis
I play korfball on sundays => Said Activity korfball
i knit a lot => Said Activity knit
apron for my pottery class => Said Activity pottery
I run marathons => Said Activity marathons
I only buy Bosch => Said Love bosch
i love crocs => Said Love crocs
kettle never buying bodum again => Said Never bodum
im a 10.5 trail shoes => Said Foot 10.5
I love Rothys => Said Love rothys
soft top for wrangler jk => Product soft top Fit wrangler jk Maybe Own wrangler jk
Patagonia is my favorite brand => Said Love patagonia
I never buy anything but Festool => Said Love festool
Acer has let me down twice, never again => Said Never acer
never buying HP again => Said Never hp
printer, not Epson, I'll never buy from them again => Said Never epson
I love Brooks but I can't stand Nike => Said Love brooks Said Never nike
"""
IMPLIED = """
loafers // do you have them in a 9 => Maybe Foot 9
sweaters for dogs xxl => Maybe Pet dogs
blue jeans size 34 men => Maybe Wear 34
dress shoes size 10 => Maybe Foot 10
no show running shoes 9.5 => Maybe Foot 9.5
I'm thinking of getting boots in size 9 => Maybe Foot 9
womens softshell xl => Maybe Wear xl
boots size 39 $300 max => Maybe Foot 39
hoodie xl => Maybe Wear xl
hiking boots // size 11 => Maybe Foot 11
screen protector for iphone 17 => Maybe Own iphone 17
can't find a case for pixel 8 => Maybe Own pixel 8
keurig descaler => Maybe Own keurig
stihl ms 250 air baffle => Product air baffle Fit stihl ms 250 Maybe Own stihl ms 250
brother hl-2270dw toner => Maybe Own brother hl-2270dw
pour over filters for chemex => Maybe Own chemex
no pull dog harness => Maybe Pet dog
I want to buy cat litter => Maybe Pet cat
toy for my nephew // dog food => Maybe Pet dog Person nephew
serum for oily skin => Maybe Skin oily
gluten-free pasta => Maybe Diet gluten-free
"""
OTHERS = """
I take a medium, my brother an XL => Said Wear medium Person brother Said Wear xl
i wear a 9 my wife wears a 7 => Said Foot 9 Person wife Said Foot 7
boots for my niece // something waterproof // she takes a 4 => Person niece Said Foot 4
boots for my niece who wears a 4 => Person niece Said Foot 4
boots size 4 for my niece => Person niece Maybe Foot 4
boots size 11 // for my brother => Person brother Maybe Foot 11
for my son and daughter // he's a 5 and she's a 3 => Person son Said Foot 5 Person daughter Said Foot 3
case for my wife's Pixel => Person wife Said Own pixel
case for my wifes pixel => Person wifes Said Own pixel
I got my son a Switch => Person son Said Own switch
gift for my dad // he has a Traeger and loves fishing => Person dad Said Own traeger Said Activity fishing
cookbook for my vegan sister => Person sister Said Diet vegan
gift for my sister with curly hair => Person sister Said Hair curly
treats for my mother-in-law's beagle => Person mother-in-law Said Pet beagle
my girlfriend's into bouldering => Person girlfriend Said Activity bouldering
my 6 year old needs boots => Person 6 year old Said Age 6 year old
my son is 7 => Person son Said Age 7
toy for a 18 month old => Person 18 month old Said Age 18 month old
stylus for grandma ipad => Person grandma Maybe Own ipad
gifts for mom => Person mom
gift for Thandiwe => Person thandiwe
scarf for my mechanic, he is always cold => Person mechanic
Emma wears a size 6 => Person emma Said Foot 6
gift for my dad, he only buys DeWalt => Person dad Said Love dewalt
my brother's printer needs ink => Person brother
snacks for my toddler => Person toddler
"""
RETRACTED = """
I sold my Kindle => Former Own kindle
not vegan any more => Former Diet vegan
I don't have a dog anymore => Former Pet dog
my cat passed away => Former Pet cat
I no longer wear a size 8 shoe => Former Foot 8
I used to play golf => Former Activity golf
traded my iphone 13 for an iphone 16 => Former Own iphone 13 Said Own iphone 16
switched to a Pixel 9 from my iPhone 12 => Former Own iphone 12 Said Own pixel 9
I sold my Kindle and bought a Kobo => Former Own kindle Said Own kobo
case for my kindle // oh wait, I sold it => Former Own kindle
my daughter isn't vegetarian anymore => Person daughter Former Diet vegetarian
"""
SPANISH = """
funda para mi iPhone 15 => Said Own iphone 15
botas para mi hija, talla 30 => Person hija Maybe Foot 30
zapatillas, calzo un 42 => Said Foot 42
tengo la piel grasa => Said Skin grasa
soy vegana => Said Diet vegana
comida para mi perro => Said Pet perro
funda para el iphone de mi madre => Person madre Said Own iphone
regalo para mi hijo // tiene una nintendo switch => Person hijo Said Own nintendo switch
ya no soy vegetariano => Former Diet vegetariano
solo compro Bosch => Said Love bosch
"""


@pytest.mark.parametrize(
    ("session", "reply"), rows(STATED) + rows(IMPLIED) + rows(OTHERS) + rows(RETRACTED) + rows(SPANISH)
)
def test_right_reading_is_kept_whole(session, reply):
    verified = checked(session, reply)

    assert facts(verified) == claimed(reply)
    assert people(verified) == {each.person for each in parse(reply).people}
    assert verified.drops == []


@pytest.mark.parametrize("trailing", ["asap", "please", "today"])
def test_word_copied_after_a_device_is_no_part_of_its_name(trailing):
    verified = checked(f"charger for my kobo {trailing}", f"Said Own kobo {trailing}")
    assert facts(verified) == {(None, "owns", "kobo", "stated")}


@pytest.mark.parametrize(("value", "key"), [("sage bambino", "owns"), ("galaxy guppy", "pet")])
def test_listed_thing_that_was_read_as_a_pet_is_a_thing(value, key):
    assert facts(checked(f"I have a {value}", f"Said Pet {value}")) == {(None, key, value, "stated")}
