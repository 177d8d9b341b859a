import pytest

from language.spelling import normalize
from tests.ledger.story import day, history_of, message, values


def ledger_of(*texts, now=None):
    """One session a day."""
    history = history_of(*(message(text, day(index)) for index, text in enumerate(texts)))
    return history.profile(now or day(len(texts))).ledger


@pytest.mark.parametrize(
    ("texts", "facts", "candidates"),
    [
        (["owns=kindle!"], ["kindle"], []),
        (["clothingSize=34"], [], ["34"]),
        (["clothingSize=34 and again clothingSize=34"], [], ["34"]),
        (["clothingSize=34", "clothingSize=34"], ["34"], []),
        (["shoeSize=8!", "shoeSize=9!"], ["9"], []),
        (["shoeSize=8!", "shoeSize=9"], ["8"], ["9"]),
        (["shoeSize=8!", "shoeSize=9", "shoeSize=9"], ["9"], []),
        (["shoeSize=8!", "shoeSize=9!", "shoeSize=8"], ["9"], ["8"]),
        (["clothingSize=34!", "clothingSize=medium!"], ["34", "medium"], []),
        (["clothingSize=xl!", "clothingSize=medium!"], ["medium"], []),
        (["hairType=thick! hairType=curly!"], ["curly", "thick"], []),
        (["owns=iphone_13!", "owns=iphone_16_pro!"], ["iphone 16 pro"], []),
        (["owns=iphone_13!", "owns=iphone!"], ["iphone 13"], []),
        (["owns=samsung_galaxy_a54!", "owns=galaxy_s24!"], ["galaxy s24"], []),
        (["owns=galaxy_s24!", "owns=galaxy_watch_6!"], ["galaxy s24", "galaxy watch 6"], []),
        (["owns=ps4!", "owns=playstation_5!"], ["playstation 5"], []),
        (["owns=canon_r6!", "owns=canon_ts3520!"], ["canon r6", "canon ts3520"], []),
        (["owns=kindle!", "owns=garmin!"], ["garmin", "kindle"], []),
        (["owns=iphone17", "owns=iphone_17"], ["iphone 17"], []),
        (["pet=cats", "pet=cat", "pet=dog!"], ["cat", "dog"], []),
        (["owns=iphone_13!", "owns=iphone-"], [], []),
        (["owns=dyson_v8! owns=2015_honda_civic!", "owns=dyson-", "owns=civic-"], [], []),
        (["owns=honda_civic! owns=honda_accord!", "owns=honda_civic-"], ["honda accord"], []),
        (["owns=iphone_16!", "owns=iphone_13-"], ["iphone 16"], []),
        (["owns=kindle", "owns=kindle", "owns=kindle-", "owns=kindle"], [], ["kindle"]),
        (["diet=vegan!", "diet=vegan@wife-"], ["vegan"], []),
        (["shoeSize=9!", "shoeSize=4@niece!"], ["9"], []),
    ],
)
def test_sightings_merge_by_the_rules(texts, facts, candidates):
    ledger = ledger_of(*texts)
    assert (values(ledger.facts), values(ledger.candidates)) == (facts, candidates)


@pytest.mark.parametrize(
    ("key", "one", "other"),
    [
        ("owns", "iPhone17", "Apple iphone 17"),
        ("owns", "F-150", "f150"),
        ("owns", "galaxy s24+", "samsung galaxy s24 plus"),
        ("person", "mum", "Mother"),
        ("person", "moms", "mother"),
        ("person", "sis", "sister's"),
        ("person", "18-month-old", "18 months old"),
        ("pet", "puppies", "dog"),
        ("pet", "collies", "collie"),
        ("shoeSize", "9 1/2", "9,5"),
        ("clothingSize", "XX-Large", "2xl"),
        ("diet", "gluten-free", "gluten free"),
        ("brandLiked", "Levi’s", "levis"),
    ],
)
def test_spellings_meet(key, one, other):
    assert normalize(key, one) == normalize(key, other)


def test_person_shows_active_facts_alone_under_one_label():
    (mother,) = ledger_of("for=mum shoeSize=6", "owns=kindle@mother!").people
    assert (mother.person, mother.sessions, values(mother.facts)) == ("mother", 2, ["kindle"])


def test_newer_opinion_of_a_brand_replaces_the_older():
    ledger = ledger_of("brandLiked=bosch! brandLiked=hp!", "brandAvoided=hp!")
    assert (ledger.brands.liked, ledger.brands.avoided, ledger.facts) == (["bosch"], ["hp"], [])


def test_fact_is_a_candidate_again_when_one_of_its_two_sightings_expires():
    texts = ("clothingSize=34", "clothingSize=34")
    assert ledger_of(*texts).facts[0].expires_at == day(365)
    ledger = ledger_of(*texts, now=day(365))
    assert (ledger.facts, values(ledger.candidates), ledger.sessions) == ([], ["34"], 1)


def test_event_time_and_not_arrival_decides_which_is_newer():
    events = [
        message("shoeSize=9!", day(0)),
        message("shoeSize=8!", day(-90)),
        message("pet=cat!", day(-425)),
    ]
    profile = history_of(*events).profile(day(0))
    assert (values(profile.ledger.facts), profile.stats.sessions_processed) == (["9"], 2)


def test_fact_id_survives_another_spelling():
    assert ledger_of("owns=iphone17!").facts[0].id == ledger_of("owns=iphone_17!").facts[0].id
