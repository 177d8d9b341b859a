"""Trains the message tagger, and replaces the weights that the copilot uses."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from copilot import thesaurus
from copilot.spelling import everyday
from copilot.tagger import UNKNOWN, WEIGHTS, Matrix
from copilot.training.examples import Examples
from copilot.training.network import Network

_SOURCE = "sentence-transformers/all-MiniLM-L6-v2"
_WIDTH, _EVERYDAY = 64, 9_000


def _vectors(words: Sequence[str]) -> Matrix:
    """The mean of each word's pieces in MiniLM's input layer, cut to its main components."""
    pieces = load_file(hf_hub_download(_SOURCE, "model.safetensors"))["embeddings.word_embeddings.weight"]
    tokenizer = Tokenizer.from_file(hf_hub_download(_SOURCE, "tokenizer.json")).compile()
    encoded = (tokenizer.encode(word, add_special_tokens=False).ids for word in words)
    full = np.array([pieces[[piece for piece in ids if piece]].mean(axis=0) for ids in encoded])
    full -= full.mean(axis=0)
    reduced = full @ np.linalg.svd(full, full_matrices=False).Vh[:_WIDTH].T
    return np.asarray(reduced / reduced.std() / 2, np.float32)


@click.command(help=__doc__)
@click.option("--steps", type=click.IntRange(10), default=16_000, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS)
def main(steps: int, seed: int, out: Path) -> None:
    torch.manual_seed(seed)
    common = sorted(everyday(), key=everyday().__getitem__, reverse=True)[:_EVERYDAY]
    examples = Examples(common, seed)
    words = sorted({UNKNOWN, *common, *examples.talk, *examples.filling, *thesaurus.WORDS})
    network = Network(words, _vectors(words))
    with click.progressbar(network.fit(examples, steps), steps) as progress:
        losses = list(progress)
    network.save(out, examples.talk)
    click.echo(f"The last steps had a loss of {np.mean(losses[-200:]):.3f}. Wrote {out}.")


if __name__ == "__main__":
    main()
