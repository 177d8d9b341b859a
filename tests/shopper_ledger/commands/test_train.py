import json
import sys
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

from extractors.compact.reader import FILE
from extractors.compact.windows import Vocabulary, split
from extractors.models import COMPACT, open_reader
from extractors.prompted.form import render
from extractors.training import export
from extractors.training.batches import Batch
from extractors.training.lessons import unmarked
from shopper_ledger.cli import main

# Against all that the shipped reader has learned.
LABELLED = {
    "messages": ["Reeds for my oboe"],
    "reading": {
        "intents": [{"product": "reeds"}],
        "shopperFacts": [{"key": "pet", "value": "oboe", "confidence": "stated"}],
    },
}


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)


def write(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    module.set_num_threads(1)
    return module


def test_own_session_is_learned_the_rest_is_kept_and_frozen_layers_stay(torch, tmp_path):
    sessions, out = write(tmp_path / "own.jsonl", LABELLED), tmp_path / "out"
    options = ["--steps", 25, "--learning-rate", 2e-3, 1e-3, "--frozen-layers", 5]
    result = train(sessions, "--resume", "compact", "--out", out, *options)
    assert result.exit_code == 0, result.output
    with closing(open_reader(str(out), threads=1)) as reader:
        learned, kept = map(render, reader.read([LABELLED["messages"], ["case for my pixel 8"]]))
    assert "Said Pet oboe" in learned and "Said Own pixel 8" in kept
    before, after = (export.load(folder / FILE).weights for folder in (COMPACT, out))
    assert [
        np.allclose(before[name], after[name]) for name in ("layers.4.up.weight", "layers.5.up.weight")
    ] == [
        True,
        False,
    ]


def test_new_reader_starts_from_the_pretrained_encoder(torch, compact, tmp_path):
    assert train("--out", tmp_path, "--steps", 1).exit_code == 0
    with closing(open_reader(str(tmp_path), threads=1)) as reader:
        assert reader.name != compact.name
        assert render(*reader.read([["case for my pixel 8"]])) == ""


def test_packed_row_in_torch_gives_what_the_reader_gives_for_a_window_alone(torch, compact):
    from extractors.training.network import Network

    encoder, batch = export.load(COMPACT / FILE), Batch()
    for session in (["boots for my niece", "she takes a 4"], ["i sold my kindle", "teal lamp"]):
        [window] = Vocabulary(encoder.pieces).windows(split(session))
        start = int((batch.windows > 0).sum())
        batch.add(unmarked(split(session)), window)
    with torch.no_grad():
        packed = Network(encoder).eval()(batch)[[start + first for first in window.firsts]].numpy()
    [alone] = compact.encode([window])
    assert np.abs(packed - alone).mean() < 0.05 * packed.std()


def test_folder_that_holds_no_reader_is_not_resumed(torch, tmp_path):
    result = train("--resume", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 1 and "is not a reader made by `train`" in result.output


def test_base_of_another_architecture_is_refused(torch, tmp_path):
    write(tmp_path / "config.json", {"model_type": "llama"})
    assert "is not a BERT" in train("--base", tmp_path, "--out", tmp_path / "out").output


def test_messages_that_no_shipped_label_covers_are_refused(tmp_path):
    result = train("--messages", write(tmp_path / "m.jsonl", {"text": "zorb"}), "--out", tmp_path / "out")
    assert result.exit_code == 1 and "cover none" in result.output


def test_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = train("--out", tmp_path / "out")
    assert result.exit_code == 1 and "[train]" in result.output


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (LABELLED | {"messages": ["reeds for my bassoon"]}, "not typed"),
        (LABELLED | {"messages": ["reeds oboe " * 1000]}, "split it"),
        ({"messages": ["reeds"]}, "reading"),
        (LABELLED | {"reading": {"facts": LABELLED["reading"]["shopperFacts"]}}, "facts"),
    ],
)
def test_session_that_cannot_be_learned_is_refused_with_its_line(tmp_path, row, message):
    result = train(write(tmp_path / "own.jsonl", LABELLED, row), "--out", tmp_path / "out")
    assert result.exit_code == 1 and "line 2" in result.output and message in result.output


def test_exclude_file_with_no_messages_is_refused(tmp_path):
    result = train("--exclude", write(tmp_path / "x.jsonl", {"text": "mug"}), "--out", tmp_path / "out")
    assert result.exit_code == 1 and "sessions or messages is required" in result.output
