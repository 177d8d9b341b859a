from pathlib import Path

from ledger.core.ids import fact_id

ROWS = [line.split("\t") for line in Path(__file__).with_name("fact-ids.tsv").read_text().splitlines()[1:]]


def test_ids_are_those_that_stored_forgets_and_consents_name():
    now = [[who, key, value, fact_id("ada", who.strip("-"), key, value)] for who, key, value, _ in ROWS]
    assert ROWS and now == ROWS
