import gzip
import json
from contextlib import closing

from extractors.compact.reader import CompactReader
from extractors.extractor import Extractor
from extractors.models import COMPACT
from extractors.reader import ModelUnavailable, Unreadable
from ledger.core.ids import fact_id
from ledger.core.policy import Policy
from schemas.events import Erase
from shopper_ledger import build_shared
from shopper_ledger.build import build as build_alone
from tests.ledger import story

KINDLE, GARMIN = "sleeve for my Kindle", "strap for my Garmin"


def owned(result):
    profiles = map(json.loads, result.stdout.splitlines())
    return {p["shopperId"]: sorted(fact["value"] for fact in p["ledger"]["facts"]) for p in profiles}


def test_json_output_is_one_profile_a_line_and_notices_go_to_stderr(cli, scripted, events):
    file = events(KINDLE, {"shopperId": "007", "text": GARMIN}, {"shopperId": None, "text": KINDLE})
    result = cli("build", file, "--json")
    assert (result.exit_code, owned(result)) == (0, {"007": ["garmin"], "u1": ["kindle"]})
    assert "3 rows: 2 kept, 1 from guests." in result.stderr
    assert "Model: scripted" in result.stderr


def test_gzip_on_standard_input_gives_the_same_ledger(cli, scripted, events):
    result = cli("build", "-", "--json", input=gzip.compress(events(KINDLE).read_bytes()))
    assert owned(result) == {"u1": ["kindle"]}


def test_commands_in_the_file_are_carried_out(cli, scripted, events):
    file = events(
        KINDLE,
        GARMIN,
        {"type": "forget", "factId": fact_id("u1", None, "owns", "kindle")},
        {"shopperId": "u2", "text": KINDLE},
        {"shopperId": "u2", "type": "erase"},
    )
    result = cli("build", file, "--json")
    assert owned(result) == {"u1": ["garmin"]}
    assert "not stored: 1 erased" in result.stderr


def test_resume_further_down_the_file_still_ends_its_pause(cli, scripted, events):
    file = events({"type": "pause"}, KINDLE, {"type": "resume"}, GARMIN)
    pause, kindle, resume, garmin = file.read_text().splitlines()
    file.write_text("\n".join([pause, kindle, garmin, resume]))
    assert owned(cli("build", file, "--json")) == {"u1": ["garmin"]}


def test_opt_in_policy_stores_nothing_and_says_so(cli, scripted, events):
    result = cli("build", events(KINDLE), "--json", "--opt-in")
    assert result.stdout == ""
    assert "1 paused or not opted in" in result.stderr


def test_sessions_of_many_shoppers_share_a_model_call(cli, scripted, events, monkeypatch):
    sizes, read = [], scripted.read
    monkeypatch.setattr(scripted, "read", lambda sessions: sizes.append(len(sessions)) or read(sessions))
    cli("build", events(*({"shopperId": n, "text": f"lamp {n}"} for n in range(1, 71))), "--json")
    assert sizes == [64, 6]


def test_session_that_fails_once_is_read_on_the_next_try(cli, scripted, events, monkeypatch):
    failures, read = [[Unreadable("cut off")]], scripted.read
    monkeypatch.setattr(scripted, "read", lambda sessions: failures.pop() if failures else read(sessions))
    result = cli("build", events(KINDLE), "--json")
    assert (result.exit_code, owned(result)) == (0, {"u1": ["kindle"]})


def test_session_that_always_fails_is_reported_and_is_no_empty_ledger(cli, scripted, events):
    scripted.replies[KINDLE] = Unreadable("cut off")
    result = cli("build", events(KINDLE, {"shopperId": "u2", "text": GARMIN}), "--json")
    assert (result.exit_code, owned(result)) == (1, {"u2": ["garmin"]})
    assert "shopper u1, session s0: cut off" in result.stderr
    assert scripted.sessions.count((KINDLE,)) == 3


def test_model_outage_prints_no_ledger(cli, scripted, events):
    scripted.replies[KINDLE] = ModelUnavailable("The server answered 503.")
    result = cli("build", events(KINDLE), "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Error: The server answered 503." in result.stderr


def test_refused_row_is_named_and_fails_the_run_but_the_rest_is_built(cli, scripted, events):
    result = cli("build", events(KINDLE, {"text": GARMIN, "at": None}), "--json")
    assert (result.exit_code, owned(result)) == (1, {"u1": ["kindle"]})
    assert "Refused line 2: at: is missing" in result.stderr


def test_dry_run_counts_rows_and_needs_no_model(cli, events):
    file = events(KINDLE, {"shopperId": "", "text": "a"}, {"text": "b", "env": "test"}, {"text": ["c"]})
    result = cli("build", file, "--dry-run", "--json", "--where", "env!=test", "--model", "no-such.gguf")
    counts = {fate: rows for fate, rows in json.loads(result.stdout).items() if rows}
    assert (result.exit_code, counts) == (1, {"kept": 1, "guests": 1, "filtered": 1, "refused": 1})


def test_old_logs_are_counted_as_expired_unless_the_present_is_moved(cli, scripted, events):
    file = events({"text": KINDLE, "at": "2020-03-01T10:00:00Z"})
    assert "1 older than a year" in cli("build", file).stderr
    assert owned(cli("build", file, "--json", "--as-of", "2020-04-01")) == {"u1": ["kindle"]}


def test_report_gives_shares_by_key_and_drops_by_rule(cli, scripted, events):
    others = [{"shopperId": "u2", "text": "desk lamp"}, {"shopperId": "u3", "text": "chinos size 34"}]
    file = events(KINDLE, GARMIN, *others, {"shopperId": "u4", "text": "cream for my eczema"})
    report = json.loads(cli("build", file, "--report", "--json").stdout)
    assert report["shoppers"] == 4
    assert report["shoppersWith"] == {
        "fact": 1,
        "candidate": 1,
        "person": 0,
        "brand": 0,
        "prompt": 1,
        "unplaced": 0,
    }
    assert {key: n for key, n in report["byKey"].items() if n} == {"owns": 1}
    assert report["dropped"]["typed"] == 1
    assert ["owns", "1", "25.0%"] in map(str.split, cli("build", file, "--report").stdout.splitlines())


def test_markup_and_escape_codes_in_a_message_stay_text(cli, scripted, events):
    text = "[red]sleeve[/oops] \x1b[2J\x9b for my Kindle"
    scripted.replies[text] = "Said Own kindle"
    file = events(text)
    shown = cli("build", file, "--explain").stdout
    assert r"[red]sleeve[/oops] \x1b[2J\x9b for my «Kindle»" in shown
    as_json = cli("build", file, "--explain", "--json").stdout
    assert not {"\x1b", "\x9b"} & set(as_json)
    assert json.loads(as_json)["messages"][0]["text"] == text


def test_real_model_reads_a_csv_export(cli, compact, tmp_path):
    file = tmp_path / "searches.csv"
    file.write_text("Customer;Query;Time\n007;sleeve for my Kindle;21.10.2026 17:10\n")
    maps = ["--map", "shopperId=Customer", "--map", "text=Query", "--map", "at=Time"]
    result = cli("build", file, *maps, "--model", "compact", "--as-of", "2026-11-01", "--explain", "--json")
    explanation = json.loads(result.stdout)
    [message] = explanation["messages"]
    assert (result.exit_code, explanation["shopperId"], message["state"]) == (0, "007", "read")
    assert "sleeve" in message["intents"][0]["product"]
    assert f"Model: {compact.name}" in result.stderr


def test_processes_that_share_a_file_give_what_one_gives(monkeypatch):
    monkeypatch.setattr(build_shared, "_SHARE", 4)
    texts = ["sleeve for my kindle", "slippers size 11", "boots for my niece, she takes a 4", "lamp"]
    events = [story.message(texts[n % 4], story.day(-n), f"s{n}", f"u{n % 5}") for n in range(1, 40)]
    events += [story.message("", story.day(-1), "s1", None), Erase(shopper_id="u2", at=story.day(-9))]
    with closing(CompactReader(COMPACT, threads=2)) as reader:
        one = build_alone(events, Extractor(reader), Policy(), story.START)
        many = build_shared.build_shared(events, reader, Policy(), story.START, lambda *_: None)
    assert many.outcomes == one.outcomes and many.histories.keys() == one.histories.keys()
    for id, history in one.histories.items():
        assert many.histories[id].explain(story.START) == history.explain(story.START)
