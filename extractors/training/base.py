"""What training starts from: a pretrained BERT, or an earlier reader."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from extractors.compact import tags
from extractors.compact.reader import FILE, CompactReader
from extractors.compact.windows import WIDTH
from extractors.reader import ModelUnavailable
from extractors.training.export import Encoder, load
from extractors.weights import download

BASE = "sentence-transformers/all-MiniLM-L6-v2"
_PARTS = {
    "mix": "attention.output.dense",
    "mixed_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "norm": "output.LayerNorm",
}


def pretrained(base: str, seed: int) -> Encoder:
    """A repository's or a folder's model, with untrained heads. Raises `ModelUnavailable`."""
    config, vocabulary, tensors = (
        Path(base, file) if Path(base).is_dir() else download(base, file)
        for file in ("config.json", "vocab.txt", "model.safetensors")
    )
    try:
        shape = json.loads(config.read_bytes())
        pieces = vocabulary.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        given = {name.removeprefix("bert."): array for name, array in load_file(tensors).items()}
        weights = {
            "tokens.weight": given["embeddings.word_embeddings.weight"],
            "places.weight": given["embeddings.position_embeddings.weight"][:WIDTH],
            "turns.weight": given["embeddings.token_type_embeddings.weight"][[0, 0]],
        }
        for end in ("weight", "bias"):
            weights[f"norm.{end}"] = given[f"embeddings.LayerNorm.{end}"]
            for number in range(shape["num_hidden_layers"]):
                ours, theirs = f"layers.{number}", f"encoder.layer.{number}"
                weights |= {f"{ours}.{a}.{end}": given[f"{theirs}.{b}.{end}"] for a, b in _PARTS.items()}
                weights[f"{ours}.qkv.{end}"] = np.concatenate(
                    [given[f"{theirs}.attention.self.{part}.{end}"] for part in ("query", "key", "value")]
                )
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise ModelUnavailable(f"{base} is not a BERT such as {BASE}: {error!r}") from error
    weights["heads.weight"] = np.random.default_rng(seed).normal(
        0, 0.02, (tags.OUTPUTS, shape["hidden_size"])
    )
    weights["heads.bias"] = np.zeros(tags.OUTPUTS)
    # Most words are in no span. Starting there spares the body a first, violent correction.
    weights["heads.bias"][[tags.COLUMNS[layer].start for layer in tags.LAYERS]] = 4
    floats = {name: array.astype(np.float32) for name, array in weights.items()}
    return Encoder(floats, pieces, shape["num_attention_heads"])


def trained(folder: Path) -> Encoder:
    """An earlier reader. Raises `ModelUnavailable`, as it would for reading with it."""
    CompactReader(folder, threads=1).close()
    return load(folder / FILE)
