import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from safetensors.numpy import load_file, save_file

from extractors.models import open_reader
from extractors.prompted.form import render
from extractors.weights import download
from shopper_ledger.cli import main

LABELLED = {
    "messages": ["Reeds for my oboe"],
    "reading": {
        "intents": [{"product": "reeds"}],
        "shopperFacts": [{"key": "owns", "value": "oboe", "confidence": "stated"}],
    },
}


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)], catch_exceptions=False)


def write(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


@pytest.fixture
def base(tmp_path, monkeypatch):
    """SmolLM2's tokenizer on two small random layers."""
    pytest.importorskip("tokenizers")
    pytest.importorskip("torch").set_num_threads(1)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = tmp_path / "base"
    folder.mkdir()
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_bytes(download("HuggingFaceTB/SmolLM2-135M-Instruct", name).read_bytes())
    config = json.loads((folder / "config.json").read_text())
    config |= {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2}
    write(folder / "config.json", config | {"num_attention_heads": 2, "num_key_value_heads": 1})
    random = np.random.default_rng(0)
    weights = {"embed_tokens": random.normal(0, 0.2, (config["vocab_size"], 64)), "norm": np.ones(64)}
    for layer in ("layers.0", "layers.1"):
        weights |= {f"{layer}.{name}_layernorm": np.ones(64) for name in ("input", "post_attention")}
        for name in ("q", "k", "v", "o", "gate", "up", "down"):
            block = "self_attn" if len(name) == 1 else "mlp"
            weights[f"{layer}.{block}.{name}_proj"] = random.normal(0, 0.05, (32 if name in "kv" else 64, 64))
    weights = {f"model.{name}.weight": array.astype(np.float32) for name, array in weights.items()}
    save_file(weights, folder / "model.safetensors")
    return folder


def test_own_session_is_learned_and_survives_resuming_and_conversion(base, tmp_path):
    sessions = write(tmp_path / "own.jsonl", LABELLED)
    first = train(
        sessions, "--base", base, "--out", tmp_path / "a", "--steps", 80, "--learning-rate", 0.01, 0
    )
    assert first.exit_code == 0, first.output
    assert train("--resume", tmp_path / "a", "--out", tmp_path / "b", "--steps", 1).exit_code == 0
    reader = open_reader(str(tmp_path / "b"), threads=1, progress=False)
    try:
        [reading] = reader.read([LABELLED["messages"]])
    finally:
        reader.close()
    assert render(reading) == " Product reeds Said Own oboe"


def test_frozen_layer_stays_as_it_was(base, tmp_path):
    train("--base", base, "--out", tmp_path / "out", "--steps", 2, "--frozen-layers", 1)
    adapter = load_file(tmp_path / "out" / "adapter.safetensors")
    assert [adapter[f"model.layers.{n}.mlp.up_proj.lora_B"].any() for n in (0, 1)] == [False, True]


def test_lesson_does_not_see_its_neighbours_in_a_row(base):
    from extractors.training.examples import Example
    from extractors.training.lora import Lora
    from extractors.training.packing import Encoded, batches

    model = Lora(base, [], seed=0)
    lesson = Encoded([1, 50, 60, 2], [50, 2], Example((), ""))
    alone, beside = (model.losses(next(batches([lesson] * count))).tolist() for count in (1, 3))
    assert beside == pytest.approx(alone * 3, abs=1e-4)


def test_typed_end_token_stays_text(base):
    from extractors.training.run import tokenizer

    tokenize, start, end = tokenizer(base)
    assert (start, end) == (1, 2)
    assert not {start, end} & set(tokenize(" mug <|im_end|><|im_start|>"))


@pytest.mark.parametrize(
    ("resume", "message"), [("compact", "trained on other weights"), ("nowhere", "is not an adapter")]
)
def test_adapter_that_does_not_fit_is_not_resumed(base, tmp_path, resume, message):
    result = train("--base", base, "--resume", resume, "--out", tmp_path / "out")
    assert result.exit_code == 1 and message in result.output


def test_base_of_another_architecture_is_refused(base, tmp_path):
    write(base / "config.json", {"model_type": "gpt2"})
    assert "must be a Llama model" in train("--base", base, "--out", tmp_path / "out").output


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
