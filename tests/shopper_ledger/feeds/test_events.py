import gzip
import tracemalloc
from datetime import UTC, datetime

import pytest

from schemas.events import Consent, Message
from shopper_ledger.feeds.events import event_file
from shopper_ledger.feeds.feed import Feed
from shopper_ledger.feeds.files import MAX_LINE, BadFile

NOW = datetime(2026, 11, 1, tzinfo=UTC)
AT = "2026-10-21T17:10:00Z"
HEADER = "shopperId,text,at\n"
CSV = f'{HEADER}007,"boots, size 9.5",{AT}\nu2,crème,{AT}\n'
JSONL = (
    f'{{"shopperId": "007", "text": "boots, size 9.5", "at": "{AT}"}}\n'
    f'{{"shopper_id": "u2", "text": "crème", "at": "{AT}"}}\n'
)
CLEAN = [
    Message(shopper_id="007", text="boots, size 9.5", at=AT),
    Message(shopper_id="u2", text="crème", at=AT),
]


@pytest.fixture
def read(tmp_path):
    def events_and_tally(content, **feed):
        path = tmp_path / "export"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        with event_file(path, Feed(**feed), NOW) as source:
            return [event for _, event in source.events()], source.tally

    return events_and_tally


SAVED = {
    "csv": CSV,
    "jsonl": JSONL,
    "csv from Windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "jsonl from Windows": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "gzip": gzip.compress(CSV.encode()),
    "semicolons": f"sep=;\nShopper ID;TEXT;At\n007;boots, size 9.5;21.10.2026 17:10\nu2;crème;{AT}",
    "tabs": f"at\ttext\tshopper_id\n{AT}\tboots, size 9.5\t007\n{AT}\tcrème\tu2\n",
    "title and empty rows": f"Searches, text, October\n\n,,\n{CSV},,\n\n",
    "padded": f'shopperId, text, at,,\n007 , "boots, size 9.5", {AT},,\nu2, crème , {AT},,\n',
    "two exports joined": CSV.replace("u2,", f"\ufeff{HEADER}u2,"),
}


@pytest.mark.parametrize("form", SAVED)
def test_file_as_people_save_it_gives_the_clean_events(read, form):
    assert read(SAVED[form]) == (CLEAN, {"kept": 2})


def test_columns_are_mapped_by_their_names_as_typed(read):
    maps = ["shopperId=Customer No.", "text=Search Term", "at=@timestamp"]
    assert read(CSV.replace(HEADER, "Customer No.,Search Term,@timestamp\n"), maps=maps)[0] == CLEAN


@pytest.mark.parametrize("nobody", ["", "NULL", r"\N", "NaN", "(not set)"])
def test_databases_word_for_nobody_is_a_guest_and_not_one_big_shopper(read, nobody):
    assert read(f"{CSV}{nobody},rug,{AT}\n") == (CLEAN, {"kept": 2, "guests": 1})


def test_search_for_the_word_null_or_with_a_nul_in_it_is_kept(read):
    assert [event.text for event in read(f"{HEADER}u1,null,{AT}\nu1,a\0b,{AT}\n")[0]] == ["null", "a\0b"]


def test_quoted_text_may_span_lines_and_hold_separators(read):
    text = "boots, red, warm\nsize 9, wide, by 2026-12-24\nthanks, bye"
    assert read(f'{HEADER}u1,"{text}",{AT}\n')[0][0].text == text


def test_commands_can_be_rows_of_a_csv(read):
    events, _ = read(f"type,shopperId,promptId,accept,at\nConsent,u1,p1,FALSE,{AT}\n")
    assert events == [Consent(shopper_id="u1", prompt_id="p1", accept=False, at=AT)]


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        (f"{CSV}u3,rug,\n", "line 4: at: is missing"),
        (f"{CSV}u3,rug,2027-01-01\n", "line 4: at: is in the future"),
        (f"{CSV}u3,rug,red,{AT}\n", "line 4: has more cells"),
        (f'{CSV}u3,"nike" shoes,{AT}\n', "line 4: has a stray quote"),
        (f'{CSV}\nu3,"two\nlines",\n', "line 5: at: is missing"),
        (f"{CSV}1.23457E+11,rug,{AT}\n", "line 4: shopperId: was rounded by a spreadsheet"),
        (f"{CSV}u3,{'x' * 4001},{AT}\n", "line 4: text: String should have at most 4000"),
        (f'{JSONL}{{"shopperId": "u3", "te', "line 3: is not valid JSON"),
        (f'{JSONL}{{"type": "erase", "at": "{AT}"}}', "line 3: shopperId: a command needs one"),
        (f"# October\n{JSONL}", "line 1: is not valid JSON"),
    ],
    ids=range(10),
)
def test_bad_row_is_named_by_line_and_cause_and_the_rest_is_kept(read, capsys, content, refusal):
    assert read(content) == (CLEAN, {"kept": 2, "refused": 1})
    assert f"Refused {refusal}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (HEADER, "has a header and no rows"),
        (CSV.encode("cp1252"), "line 3: is not UTF-8"),
        (CSV.encode("utf-16-le"), "line 1: is not UTF-8"),
        (gzip.compress(CSV.encode())[:-9], "cut short"),
        (f"[{JSONL}]", "not JSON Lines"),
        (CSV + "x" * (MAX_LINE + 1), "line 4: is longer than"),
        (f'{HEADER}u1,"12 inch pan,{AT}\nu2,rug,{AT}\n', "line 2: a quote"),
        (f'{HEADER}u1,"pan,{AT}\nu3,skillet 12",{AT}\n', "line 2: a quote"),
        (f"{CSV}u3,rug,03/04/2026\n", "line 4: 03/04/2026 has a day and month"),
        (CSV.replace("text", "Text,text"), "two columns named Text"),
        (CSV.replace("shopperId", "customer"), "no column shopperId. Columns found: customer, text, at."),
        (f"{HEADER},rug,{AT}\n", "row has a shopper. Columns found: shopperId, text, at."),
        (
            f'{{"user": {{"id": 1}}, "text": "rug", "at": "{AT}"}}',
            "a shopper. Columns found: user.id, text, at.",
        ),
    ],
    ids=range(14),
)
def test_file_that_cannot_be_trusted_is_stopped_with_its_cause(read, content, cause):
    with pytest.raises(BadFile) as error:
        read(content)
    assert cause in error.value.message


def test_mistyped_path_does_not_go_unnoticed(read, capsys):
    with pytest.raises(BadFile, match="no column sesion"):
        read(CSV, maps=["sessionId=sesion"])
    with pytest.raises(BadFile, match="no row passes the filter"):
        read(JSONL, where=["evnt=search"])
    read(JSONL, maps=["sessionId=sesion"])
    assert "No row has sesion" in capsys.readouterr().err


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(rows):
        path = tmp_path / "log.csv"
        path.write_text(HEADER + "".join(f"u{n},rug {n},{AT}\n" for n in range(rows)))
        tracemalloc.start()
        with event_file(path, Feed(), NOW) as source:
            assert sum(1 for _ in source.events()) == rows
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(3_000) < 2 * peak(300)


def test_text_cut_in_the_middle_of_an_emoji_is_read(read):
    events, _ = read(CSV.encode().replace(b"9.5", b"9.5 \xf0\x9f\x91"))
    assert events[0].text == "boots, size 9.5 \ufffd"


@pytest.mark.parametrize(
    "content",
    [JSONL + f'{{"shopperId": "bot", "text": "{"x" * 200_000}"}}', f"{CSV}bot,{'x' * 200_000},{AT}"],
    ids=["jsonl", "csv"],
)
def test_large_row_that_the_filter_leaves_out_is_not_refused(read, content):
    assert read(content, where=["shopperId!=bot"]) == (CLEAN, {"kept": 2, "filtered": 1})


def test_erase_from_a_fast_clock_is_kept_in_a_mapped_file(read):
    rows = f"user,q,at,type\nu1,rug,{AT},\nu1,,2026-11-01T00:15:00Z,ERASE\n"
    assert read(rows, maps=["shopperId=user", "text=q"])[1] == {"kept": 1, "commands": 1}
