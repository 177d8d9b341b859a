"""No identifier is stored, and those that an earlier release stored are taken out."""

import pytest

from ledger.core import admission, retention
from schemas.events import Hide
from tests.ledger.story import day, drain, history_of, message, read_all, values


def held(history):
    return [text.text for text in history.texts.values()]


async def test_neither_a_number_nor_a_digest_of_it_reaches_redis(table):
    async def stored(shopper, number):
        await table.store([message(f"owns=kindle! call {number}", day(0), shopper=shopper)], day(0))
        return (await table.export(shopper, day(0))).records["inbox"]

    [arrival] = await stored("u1", "415 555 0134")

    assert arrival["text"] == "owns=kindle! call ███ ███ ████"
    assert await stored("u2", "212 555 0199") == [arrival]
    await drain(table, day(0))
    assert values((await table.profile("u1")).ledger.facts) == ["kindle"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("typed", "seconds", "left"),
    [
        ("case for 356938035643809", 1, "case for ███████████████"),
        ("pay 4111 1111 1111 1111 ok", 6, "pay ████ ████ ████ ████ ok"),
        ("to jo.smith@example.com", 1, "to ████████████████████"),
    ],
)
def test_keystrokes_on_the_way_to_an_identifier_are_deleted(typed, seconds, left, order):
    keystrokes = [message(typed[:n], day(0, seconds=n * seconds)) for n in range(1, len(typed) + 1)]

    assert held(history_of(*keystrokes[::order], read_each=False)) == [left]


def test_earlier_search_is_not_taken_for_the_start_of_a_blot():
    history = history_of(
        message("for owns=kindle!", day(0)), message("for 1HGCM82633A004352", day(0, seconds=20))
    )

    assert values(history.profile(day(0, 1)).ledger.facts) == ["kindle"]


OLD = message("owns=iphone_356938035643809! owns=4155550134! pet=cat!", day(0), session="s")


def stored_by_the_first_release(monkeypatch, *events):
    with monkeypatch.context() as patch:
        for module in (admission, retention):
            patch.setattr(module, "blot", lambda text: text)
        history = history_of(*events)
    retention._has_identifier.cache_clear()
    for text in history.texts.values():
        text.screened = False
    return history


@pytest.mark.parametrize("days", [1, 30])
def test_stored_identifier_leaves_the_profile_and_the_text(monkeypatch, days):
    history = stored_by_the_first_release(monkeypatch, OLD)
    assert len(history.sessions[0].entries[0].claims) == 3
    if days > 7:
        history.texts.clear()

    assert values(history.profile(day(days)).ledger.facts) == ["cat"]
    assert not any(number in repr(vars(history)) for number in ("356938", "5550134"))
    assert len(history.unread(day(days))) == (days < 7)


def test_redelivery_of_a_message_stored_with_its_identifier_counts_once(monkeypatch):
    history = stored_by_the_first_release(monkeypatch, OLD)

    history.add(OLD, day(1))
    read_all(history, day(1))

    assert history.counts() == (1, 1)


def test_redelivery_does_not_bring_back_a_message_hidden_by_its_old_id(monkeypatch):
    history = stored_by_the_first_release(monkeypatch, OLD)
    history.apply(Hide(shopper_id="u1", message_id=history.sessions[0].entries[0].name, at=day(1)), day(1))
    history.settle(day(1))

    history.add(OLD, day(1))
    history.settle(day(1))

    assert held(history) == []
