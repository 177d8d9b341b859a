"""Identifiers are blotted, and the numbers that goods are known by are not."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from language.identifiers import BLOT, blot

# What stands in brackets must go, and nothing else.
IDENTIFIERS = """\
I have a mastercard [5555555555554444] and need a wallet
wallet [4111 1111 1111 1111] 12/27
in 2015 [4111 1111 1111 1111]
[4111-1111-1111-1112] was declined
[4111\u00a01111\u00a01111\u00a01111]
[４１１１１１１１１１１１１１１１]
pay with [3782 822463 10005] please
[4222222222222]
my credit card is [4111 1111 1111]
cvv [123]
refund to [DE89 3704 0044 0532 0130 00] then boots
[gb82west12345698765432]
send it to [BE68 5390 0754 7034] with love
account number [12345678], sort code [20-00-00]
routing [021000021]
charger for my iphone [415 555 0134]
iphone 15 [(415) 555-0134]
[1-800-555-0134].
[415.555.0134] is mine
mats for my civic [4155550134]
[+44 20 7946 0958] thanks
[+34 612 34 56 78]
[+919876543210]
boots [07911 123456]
[020 7946 0958]
[06 12 34 56 78]
[0412 345 678]
call me at [555-0134]
mi teléfono es [612 345 678]
send a receipt to [Jo.Smith+shop@mail.example.co.uk].
[josé@example.es]
receipt to [jo.smith@exam]
[jo at example dot com]
mats for my [1HGCM82633A004352]
mats for my civic vin [wvwzzz1jz3w386752]
case for my iphone [356938035643809]
case for [35-693803-564380-9]
charger for my macbook serial [C02XL0GHJGH5]
dyson v8 s/n: [AB1-US-KLM1234A]
my serial number is [X12345], need a filter
cover for my passport [X1234567]
holder for driver's license [D123-4567-8901]
frame for plate number [7ABC123]
[536-22-1234] card holder
ssn [536221234]
[AB 12 34 56 C]
funda [12345678Z]
aadhaar [2341 2341 2346]
doormat for my [221b baker street]
[42 Elm St] house sign
ship to [1600 Pennsylvania Ave NW, Washington, DC 20500] by friday
[350 5th avenue apt 4b]
[10 Downing Street, London SW1A 2AA]
doormat for [742 evergreen terrace]
I live at [12 maple drive] with my dog
my address is [9 broadway]
[PO Box 1234]
envío a [calle mayor 12]
[12 rue de la paix]
[Hauptstraße 5]
[123 W 42nd St apt 4B]
[100 State Street]
[55 Martin Luther King Jr Blvd]
sign for [123 Broadway, New York, NY 10012]
[4500 Highway 6, Sugar Land TX 77478] by friday
[9 Hill View, Leeds LS1 4AP]
[Hauptstr. 5, 10115] Berlin
[Lindenweg 4]
[12 avenue des Ternes]
[5 boulevard Haussmann, 75009] Paris
[jo @ example.com]
[jo(at)example.co.uk]
mats for my civic plate [7ABC123]
ford focus reg [AB12 CDE] wipers""".splitlines()

GOODS = """\
case for my iphone 15 pro max 256gb
ink for hp deskjet 2700 2755 4100 4155
hp 902 903 904 ink
mats for 2015 2016 2017 2018 civic
honda passport 2019 2020 2021 mats
wd my passport 2tb case
wd sn850x 2tb
usb to serial rs232 cable
samsung QN65Q80CAFXZA wall mount
whirlpool W10295370A
samsung DA29-00020B filter
toyota 04152-37010
bosch 0 986 494 123
bmw 11427566327
frigidaire part 5304506469
kenmore 110.20022012
isbn 9780306406157
978-0-306-40615-7
0306406152
036000291452
4006381333931
225/65r17 102h tires
tires 265 70 17
20x25x1 filter merv 11
jeans 34x32, bra 36dd, shoes 10.5
hdmi 4k@60hz
12v@2.5amp supply
lenses +1.50 +2.00 +2.50
license plate frame 6x12
visa 100 gift card
phone case 6.1 inch
phone 5000mah battery
2 tb external hard drive
26 inch road bike
2015 harley street glide
2019 honda road king seat
100 coffee pods 24 ct
2 gang 3 way switch
number 2 pencils
48 led solar street lamp
iphone 15 pro, samsung s24 1tb
2 pack filter, fits GE 12345
plate set 100 pcs
available at amazon.com
between $1,000 and $2,500 by 2027-01-15""".splitlines()


@pytest.mark.parametrize("marked", IDENTIFIERS)
def test_identifier_is_blotted_and_the_words_around_it_stay(marked):
    expected = re.sub(r"\[(.*?)\]", lambda inside: re.sub(r"\S", BLOT, inside[1]), marked)

    assert blot(re.sub(r"[\[\]]", "", marked)) == expected


@pytest.mark.parametrize("text", GOODS)
def test_models_parts_barcodes_and_sizes_survive(text):
    assert blot(text) == text


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(" ".join(IDENTIFIERS + GOODS).split()) | st.text(max_size=4), max_size=12))
def test_any_text_keeps_its_length_and_gains_only_blots(words):
    text = re.sub(r"[\[\]]", "", " ".join(words))

    assert all(after in (before, BLOT) for before, after in zip(text, blot(text), strict=True))
