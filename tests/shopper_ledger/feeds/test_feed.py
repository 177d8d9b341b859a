import json
from datetime import UTC, datetime

import pytest

from schemas.events import Erase, Message, Refused
from shopper_ledger.feeds.feed import Feed

AT = datetime(2026, 10, 21, 17, 10, tzinfo=UTC)
ISO = AT.isoformat()


def decode(feed, **record):
    return feed.decode(json.dumps(record).encode())


def test_segment_takes_searches_and_never_the_anonymous_id():
    record = {
        "type": "track",
        "anonymousId": "a",
        "messageId": "m",
        "properties": {"query": "rug"},
        "timestamp": ISO,
    }
    feed = Feed("segment")
    expected = Message(shopper_id="u1", message_id="m", text="rug", at=AT)
    assert decode(feed, **record, event="Products Searched", userId="u1") == expected
    assert decode(feed, **record, event="Products Searched").shopper_id is None
    assert decode(feed, **record, event="Product Viewed", userId="u1") is None


def test_ubi_needs_its_shopper_mapped():
    with pytest.raises(ValueError, match="client_id may be a browser"):
        Feed("ubi")
    feed = Feed("ubi", ["shopper_id=query_attributes.user"])
    event = decode(
        feed, client_id="bot", query_id="q", user_query="rug", timestamp=ISO, query_attributes={"user": 7}
    )
    assert event == Message(shopper_id="7", message_id="q", text="rug", at=AT)


@pytest.mark.parametrize(("value", "text"), [({"string_value": "rug"}, "rug"), ({"int_value": 501}, "501")])
def test_ga4_finds_the_term_and_the_session_among_the_parameters(value, text):
    parameters = [
        {"key": "ga_session_id", "value": {"string_value": None, "int_value": "179"}},
        {"key": "search_term", "value": value},
    ]
    record = {"user_id": "u1", "event_timestamp": "1792602600000000", "event_params": parameters}
    event = decode(Feed("ga4"), **record, event_name="view_search_results")
    assert event == Message(shopper_id="u1", session_id="179", text=text, at=AT)
    assert decode(Feed("ga4"), **record, event_name="page_view") is None


@pytest.mark.parametrize("kind", ["erase", "hide", "pause", "search"])
def test_shops_own_type_field_is_no_command_in_a_mapped_feed(kind):
    event = decode(Feed(maps=["text=q"]), type=kind, shopperId="u1", q="rug")
    assert event == Message(shopper_id="u1", text="rug")


def test_commands_pass_a_mere_filter_and_a_mapped_type():
    assert decode(Feed(where=["env=live"]), type="erase", shopperId="u1", env="live") == Erase(
        shopper_id="u1"
    )
    assert decode(Feed(maps=["type=action"]), action="erase", shopperId="u1") == Erase(shopper_id="u1")


def test_filter_on_a_shops_own_type_makes_it_no_command():
    assert decode(Feed(where=["type=search"]), type="search", text="rug") == Message(text="rug")


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["site=uk"], True),
        (["site=de", "site=uk"], True),
        (["site=uk", "page=2"], False),
        (["bot=false", "page=1"], True),
        (["site!=uk"], False),
        (["missing!=x"], True),
        (["tags[?k=='a'].v | [0]=x=y"], True),
    ],
)
def test_values_of_one_path_are_alternatives_and_paths_must_all_hold(where, kept):
    event = decode(Feed(where=where), text="rug", site="UK", page=1, bot=False, tags=[{"k": "a", "v": "x=y"}])
    assert (event is not None) == kept


@pytest.mark.parametrize(
    "settings", [{"maps": ["txt=q"]}, {"maps": ["text"]}, {"maps": ["text=a["]}, {"where": ["a"]}]
)
def test_setting_that_cannot_work_is_refused_at_once(settings):
    with pytest.raises(ValueError, match=r"must be|not valid JMESPath"):
        Feed(**settings)


@pytest.mark.parametrize("feed", [Feed(), Feed(maps=["messageId=abs(id || `1`)"])], ids=["native", "mapped"])
@pytest.mark.parametrize(
    ("raw", "field"),
    [
        (b'{"text": "eczema', "event"),
        (b'["eczema"]', "event|type"),
        (b"\xffeczema", "event"),
        (b'{"text": ["eczema"], "id": "eczema"}', "text|messageId"),
        (b'{"text": "a", "at": "eczema"}', "at"),
        (b'{"text": "a", "other": "%s"}' % (b"eczema" * 20_000), "event"),
    ],
    ids=range(6),
)
def test_refusal_names_the_field_and_never_the_words(feed, raw, field):
    with pytest.raises(Refused, match=f"^({field}): ") as error:
        feed.decode(raw)
    assert "eczema" not in str(error.value)


def test_ids_that_spell_no_value_are_absent_on_the_topic_as_in_a_file():
    assert decode(Feed(), shopperId="undefined", text="rug").shopper_id is None
    assert decode(Feed(), shopperId="u1", sessionId="null", text="rug").session_id is None


def test_id_that_a_data_frame_made_a_float_is_the_whole_number_or_refused_if_rounded():
    assert Feed().event({"shopperId": "42.0", "text": "rug"}).shopper_id == "42"
    with pytest.raises(Refused, match="rounded"):
        Feed().event({"shopperId": "1.2345678901234568e+17", "text": "rug"})


@pytest.mark.parametrize("feed", [Feed(), Feed(maps=["text=text"])], ids=["native", "mapped"])
def test_placeholder_ids_are_guests_and_their_lookalikes_are_not(feed):
    nil = "00000000-0000-0000-0000-000000000000"
    for guest in (0, "0", -1, "-1", "guest", " GUEST ", "Anonymous", nil, "[object Object]", "UNDEFINED"):
        assert decode(feed, shopperId=guest, text="rug").shopper_id is None
    for shopper in ("007", "10", "-12", "guest-4711", "Nan", nil[:-1] + "1"):
        event = decode(feed, shopperId=shopper, sessionId="0", text="rug")
        assert (event.shopper_id, event.session_id) == (shopper, "0")


@pytest.mark.parametrize(
    ("feed", "record"),
    [
        (Feed(), {"shopperID": "u1"}),
        (Feed(), {"shopperId": "u1", "at": "9999-12-31T00:00:00Z"}),
        (Feed(), {"shopperId": "u1", "note": "x" * 70_000}),
        (Feed("segment"), {"userId": "u1"}),
        (Feed("segment"), {"userId": "u1", "event": "Account Deleted"}),
        (Feed("segment"), {"shopperId": "u1"}),
        (Feed("ga4"), {"user_id": "u1"}),
        (Feed(maps=["shopperId=user.id"]), {"user": {"id": "u1"}}),
        (Feed(maps=["shopperId=user", "text=join(' ', words)"]), {"shopper_id": "u1"}),
        (Feed(maps=["type=action"], where=["action=message"]), {"shopperId": "u1"}),
        (Feed(maps=["shopperId=user"]), {"shopperId": "u1", "text": "asked by phone"}),
        (Feed(where=["type=search"]), {"shopperId": "u1", "text": "asked by phone"}),
        (Feed(where=["kind=search", "env!=test", "user!="]), {"shopperId": "u1"}),
    ],
)
def test_erase_is_taken_whatever_the_mapping_and_filter(feed, record):
    assert decode(feed, type=" ERASE", **record) == Erase(shopper_id="u1")


def test_erase_that_a_filter_contradicts_is_refused_aloud_unless_it_is_excluded_by_name():
    erase = {"type": "erase", "shopperId": "u1", "site": "de"}
    with pytest.raises(Refused, match="where: leaves this erase out") as error:
        decode(Feed(where=["site=uk"]), **erase)
    assert error.value.command
    assert decode(Feed(where=["site=uk", "site!=de"]), **erase) is None
    assert decode(Feed(where=["type!=erase"]), **erase) is None


@pytest.mark.parametrize("kind", ["hide", "pause"])
def test_shops_own_hide_or_pause_is_filtered_with_its_other_events(kind):
    assert decode(Feed("segment"), type=kind, userId="u1", messageId="m1") is None


def ga4(term):
    parameters = [{"key": "search_term", "value": {"string_value": term}}]
    return decode(Feed("ga4"), event_name="search", user_id="u1", event_params=parameters)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        ("case+for+my+pixel%208", "case for my pixel 8"),
        ("cr%C3%A8me+s24%2B", "crème s24+"),
        ("galaxy+s24++case", "galaxy s24+ case"),
        *((typed, typed) for typed in ("s24+", "c++", "black+decker drill", "100%acrylic", "50%50 blend")),
    ],
)
def test_ga4_term_is_decoded_where_it_is_still_encoded(term, text):
    assert ga4(term).text == text


def test_search_event_with_no_term_is_skipped():
    assert ga4(None) is ga4(" ") is decode(Feed("ga4"), event_name="search", user_id="u1") is None


@pytest.mark.parametrize(
    "half", [rb"\ud83d", rb"\uDE00", b"\xf0\x9f\x98", b"\xf0", b"\xe2\x9d", b"\xed\xa0\xbd"]
)
def test_text_cut_in_the_middle_of_an_emoji_is_read(half):
    raw = rb'{"shopperId": "u1", "text": "\ud83d\ude00 \\ud83d rug %s"}' % half
    assert Feed().decode(raw).text == "😀 \\ud83d rug \ufffd"


def test_large_record_is_refused_only_if_the_filter_keeps_it():
    feed = Feed(where=["kind=search"])
    assert decode(feed, kind="replay", frames="x" * 70_000) is None
    with pytest.raises(Refused, match="larger than 64 KiB"):
        decode(feed, kind="search", text="rug", frames="x" * 70_000)
