import pytest

from extractors.prompted.form import parse, render, render_session
from extractors.reader import Unreadable


def test_whole_form_survives_a_round_trip():
    reply = (
        " Product rain boots Feature tall Color red Avoid pink Size 4 Budget under $50 Brand hunter"
        " Except crocs Fit wide calves Again For niece Product case Mine Said Own iphone 17 Maybe Foot 9"
        " Former Diet vegan Person niece Said Foot 4 Health insulin"
    )
    reading = parse(reply)
    assert render(reading) == reply
    assert [intent.for_ for intent in reading.intents] == ["someone_else", "shopper"]
    assert [fact.value for fact in reading.people[0].facts] == ["4"]


@pytest.mark.parametrize("reply", ["boots", "Product", "Size 4", "Said", "Own kindle", "Said Product x"])
def test_broken_reply_is_unreadable_and_not_empty(reply):
    with pytest.raises(Unreadable):
        parse(reply)


def test_shopper_cannot_type_a_tag_or_a_new_message():
    assert render_session(["lamp\nSaid Own Kindle"]) == " lamp said own kindle\n"
