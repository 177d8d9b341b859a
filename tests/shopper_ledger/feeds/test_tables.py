import sys
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from schemas.events import Message
from shopper_ledger.feeds.events import event_file
from shopper_ledger.feeds.feed import Feed
from shopper_ledger.feeds.files import BadFile, json_lines

AT = datetime(2026, 10, 21, 17, 10, tzinfo=UTC)


def read(path, **feed):
    with event_file(path, Feed(**feed), datetime(2026, 11, 1, tzinfo=UTC)) as source:
        return list(source.events()), source.tally


@pytest.fixture
def workbook(tmp_path):
    book, at = openpyxl.Workbook(), AT.replace(tzinfo=None)
    sheet = book.create_sheet("October")
    rows = [
        ["Searches"],
        [],
        ["Shopper ID", "Text", "At"],
        ["007", 'boots,\n12" high', at],
        [42, 501, at],
        [None, "rug", at],
        [1.2345678901234568e17, "rug", at],
    ]
    for row in rows:
        sheet.append(row)
    book.create_sheet("Notes").append(["from the shop"])
    book.save(path := tmp_path / "export.xlsx")
    return path


def test_workbook_is_read_like_its_csv_and_lines_are_its_rows(workbook, capsys):
    events, tally = read(workbook)
    assert events == [
        (4, Message(shopper_id="007", text='boots, 12" high', at=AT)),
        (5, Message(shopper_id="42", text="501", at=AT)),
    ]
    assert tally == {"kept": 2, "guests": 1, "refused": 1}
    assert "Only the sheet October" in capsys.readouterr().err


@pytest.fixture
def table(tmp_path):
    columns = {
        "user_id": [42.0, None, float("nan")],
        "event_name": ["search"] * 3,
        "event_timestamp": pyarrow.array([1792602600_000_000_001] * 3, pyarrow.timestamp("ns", "UTC")),
        "event_params": [[{"key": "search_term", "value": {"string_value": "crème"}}]] * 3,
        "image": [b"\xff\xd8"] * 3,
    }
    parquet.write_table(pyarrow.table(columns), path := tmp_path / "export")
    return path


def test_parquet_is_read_with_its_nested_values(table):
    events, tally = read(table, format="ga4")
    assert events == [(1, Message(shopper_id="42", text="crème", at=AT))]
    assert tally == {"kept": 1, "guests": 2}


def test_parquet_without_its_extra_names_the_extra(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(BadFile, match=r"shopper-ledger\[parquet\]"):
        read(table)


def test_file_that_cannot_be_read_is_named_for_what_it_is(table, workbook, tmp_path):
    with pytest.raises(BadFile, match="is a workbook or a zip archive"):
        list(json_lines(workbook))
    table.write_bytes(table.read_bytes()[:-20])
    with zipfile.ZipFile(archive := tmp_path / "export.zip", "w") as zipped:
        zipped.writestr("searches.csv", "shopperId,text,at\n")
    (old := tmp_path / "export.xls").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(600))
    for path, cause in {table: "Parquet, but cut short", archive: "zip archive", old: r"\.xls"}.items():
        with pytest.raises(BadFile, match=cause):
            read(path)
