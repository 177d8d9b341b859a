from itertools import permutations

import pytest

from ledger.core.ids import fact_id, person_id
from ledger.core.policy import Policy
from schemas.events import Consent, Erase, Forget, Hide, Pause, Resume
from schemas.verified import Claim, Span, VerifiedReading
from tests.ledger.story import day, history_of, message, values

INSULIN = fact_id("u1", None, "sensitive", "insulin")
SENSITIVE = message("sensitive=insulin#health! owns=kindle!", day(0))


def in_every_order(*events, now):
    ledgers = [history_of(*order).profile(now).ledger for order in permutations(events)]
    assert all(ledger == ledgers[0] for ledger in ledgers)
    return ledgers[0]


def test_hiding_the_recipient_does_not_give_their_size_to_the_shopper():
    ledger = in_every_order(
        message("owns=kindle!", day(0), "s", id="m0"),
        message("for=brother", day(0, 1), "s", id="m1"),
        message("shoeSize=11", day(0, 2), "s", id="m2"),
        Hide(shopper_id="u1", session_id="s", message_id="m1", at=day(0, 3)),
        now=day(1),
    )
    assert (values(ledger.facts), ledger.candidates, ledger.people) == (["kindle"], [], [])


def test_hiding_a_search_takes_its_keystrokes_repeats_and_backspacing_too():
    history = history_of(
        message("pregnancy te", day(0), id="m1"),
        message("pregnancy test", day(0, seconds=1), id="m2"),
        message("Pregnancy test", day(0, seconds=20), id="m3"),
        message("pregnancy t", day(0, seconds=30), id="m4"),
        message("lamp", day(0, seconds=40), id="m5"),
        Hide(shopper_id="u1", message_id="m2", at=day(1)),
    )
    assert [held.text for held in history.explain(day(1)).messages] == [None, None, None, None, "lamp"]


def test_hidden_keystroke_has_one_effect_in_every_order():
    ledger = in_every_order(
        message("jeans", day(0), id="m1"),
        message("jeans clothingSize=34", day(0, seconds=1), id="m2"),
        Hide(shopper_id="u1", message_id="m1", at=day(0, 1)),
        now=day(1),
    )
    assert ledger.candidates == []


def test_hidden_session_goes_whole():
    events = [message("pet=cat!", day(0), "s1"), message("pet=dog!", day(1), "s2")]
    ledger = in_every_order(*events, Hide(shopper_id="u1", session_id="s1", at=day(2)), now=day(2))
    assert (values(ledger.facts), ledger.sessions) == (["dog"], 1)


def test_bare_message_id_does_not_hide_a_later_session_s_message():
    hide = Hide(shopper_id="u1", message_id="m1", at=day(0))
    history = history_of(hide, message("pet=dog!", day(9), "s2", id="m1"))
    assert values(history.profile(day(9)).ledger.facts) == ["dog"]


def test_forget_suppresses_evidence_up_to_its_stamp():
    forget = Forget(shopper_id="u1", fact_id=fact_id("u1", None, "pet", "cat"), at=day(1))
    ledger = in_every_order(message("pet=cat!", day(0)), forget, message("pet=cats", day(2)), now=day(2))
    assert (ledger.facts, values(ledger.candidates)) == ([], ["cats"])


def test_forgetting_a_person_takes_their_facts():
    forget = Forget(shopper_id="u1", fact_id=person_id("u1", "mother"), at=day(1))
    assert in_every_order(message("for=mum owns=kindle@mum!", day(0)), forget, now=day(1)).people == []


def test_erase_holds_against_older_events_and_later_searches_start_afresh():
    erase = Erase(shopper_id="u1", at=day(1))
    ledger = in_every_order(message("pet=cat!", day(0)), erase, message("pet=dog!", day(2)), now=day(2))
    assert (values(ledger.facts), ledger.sessions) == (["dog"], 1)


def test_pause_empties_the_profile_and_resume_brings_back_only_what_came_before():
    events = [message("pet=cat!", day(0)), Pause(shopper_id="u1", at=day(1)), message("pet=dog!", day(2))]
    assert history_of(*events).profile(day(2)).ledger.facts == []
    ledger = in_every_order(*events, Resume(shopper_id="u1", at=day(3)), now=day(3))
    assert values(ledger.facts) == ["cat"]


def test_open_pause_survives_erase_and_years():
    commands = [Pause(shopper_id="u1", at=day(0)), Erase(shopper_id="u1", at=day(900))]
    assert history_of(*commands).add(message("lamp", day(901)), day(901)) == "paused"


def test_sensitive_value_waits_as_a_prompt_while_harmless_facts_count():
    history = history_of(SENSITIVE)
    profile = history.profile(day(1))
    assert values(profile.ledger.facts) == ["kindle"]
    assert "insulin" not in profile.model_dump_json()
    assert [(p.id, p.expires_at) for p in history.explain(day(1)).prompts] == [(INSULIN, day(30))]
    assert "insulin" not in history.explain(day(30)).model_dump_json()


@pytest.mark.parametrize(("answered", "kept"), [(29, ["insulin"]), (31, [])])
def test_accepting_in_time_moves_a_prompt_to_the_ledger(answered, kept):
    accept = Consent(shopper_id="u1", prompt_id=INSULIN, accept=True, at=day(answered))
    assert values(in_every_order(SENSITIVE, accept, now=day(200)).consented) == kept


def test_declined_prompt_is_deleted_with_its_words_and_not_asked_again():
    decline = Consent(shopper_id="u1", prompt_id=INSULIN, accept=False, at=day(1))
    explanation = history_of(SENSITIVE, decline, message("sensitive=insulin#health", day(2))).explain(day(2))
    assert "insulin" not in explanation.model_dump_json()
    (evidence,) = explanation.entries[0].evidence
    assert evidence.text[evidence.start : evidence.end] == "kindle"


def test_declined_words_go_from_keystrokes_and_from_inside_a_longer_token():
    text = "sensitive=hiv2#health"
    history = history_of(message(text[:12], day(0)))
    history.add(message(text, day(0, seconds=1)), day(1))
    (segment,) = history.unread(day(1))
    claim = Claim(key="sensitive", topic="health", span=Span(value="hiv", message=0, start=10, end=13))
    history.record({segment.id: VerifiedReading(model="scripted", verifier=1, claims=[claim])}, day(1))
    prompt_id = fact_id("u1", None, "sensitive", "hiv")
    history.apply(Consent(shopper_id="u1", prompt_id=prompt_id, accept=False, at=day(1)), day(1))
    assert [held.text for held in history.explain(day(1)).messages] == [None, "sensitive=███2#health"]


def test_strict_shop_drops_sensitive_topics_and_people():
    policy = Policy(sensitive="drop", keep_people=False)
    explanation = history_of(SENSITIVE, message("for=mum", day(1)), policy=policy).explain(day(1))
    assert values(explanation.entries) == ["kindle"]
    assert "insulin" not in explanation.model_dump_json()


def test_opt_in_shop_stores_nothing_before_resume():
    events = [message("pet=cat!", day(0)), Resume(shopper_id="u1", at=day(1)), message("pet=dog!", day(2))]
    history = history_of(*events, policy=Policy(opt_in=True))
    assert [held.text for held in history.explain(day(2)).messages] == ["pet=dog!"]
