import gzip

import pytest

from schemas.reading import Fact
from shopper_ledger.feeds.files import BadFile, lines, models


def test_lines_keep_their_numbers_and_only_line_ends_split_them(tmp_path):
    path = tmp_path / "queries.gz"
    path.write_bytes(gzip.compress("\ufeffrug\r\n\r\n desk\u2028lamp \rvase".encode()))
    assert list(lines(path)) == [(1, "rug"), (3, "desk\u2028lamp"), (4, "vase")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"key": "owns"}', "value: Field required"),
        ("[1]", "is not a JSON object"),
        ("{", "is not valid JSON"),
    ],
)
def test_first_bad_record_is_named_by_file_line_and_cause(tmp_path, bad, cause):
    path = tmp_path / "facts.jsonl"
    path.write_text(f'{{"key": "owns", "value": "kindle"}}\n\n{bad}\n')
    records = models(path, Fact)
    assert next(records).value == "kindle"
    with pytest.raises(BadFile, match=f"facts.jsonl, line 3: {cause}"):
        next(records)
