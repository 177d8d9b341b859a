"""Trains the message tagger, and replaces the weights that the copilot uses.

QUERIES has one search a line, as typed into a plain search box. Every tenth is held out.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

import click
import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from copilot.index import thesaurus
from copilot.index.spelling import everyday
from copilot.tagger import ROLES, UNKNOWN, WANTED, WEIGHTS, Matrix, Tagger
from copilot.training.examples import Examples
from copilot.training.material import Material, keywords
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
@click.argument("queries", type=click.File(encoding="utf-8-sig"))
@click.option("--steps", type=click.IntRange(20), default=28_000, show_default=True)
@click.option("--seed", default=2, show_default=True)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=WEIGHTS)
def main(queries: TextIO, steps: int, seed: int, out: Path) -> None:
    torch.manual_seed(seed)
    common = sorted(everyday(), key=everyday().__getitem__, reverse=True)[:_EVERYDAY]
    lines = queries.read().splitlines()
    held_out = list(keywords(lines[::10]))
    if len(held_out) < 2:
        raise click.BadParameter("It has too few searches.", param_hint="QUERIES")
    material = Material(common, (line for number, line in enumerate(lines) if number % 10))
    words = sorted({UNKNOWN, *common, *material.words, *thesaurus.WORDS})
    network = Network(words, _vectors(words))
    with click.progressbar(network.fit(Examples(material, seed), steps), steps) as progress:
        losses = list(progress)
    network.save(out, material.talk)
    click.echo(f"The last steps had a loss of {np.mean(losses[-200:]):.3f}. Wrote {out}.")
    tagger = Tagger(out)
    roles = (tagger.tag(query, [False] * len(query)).roles.argmax(axis=1) for query in held_out)
    whole = np.mean([all(ROLES[role] in WANTED for role in query) for query in roles])
    click.echo(f"It takes every word for wanted in {whole:.1%} of {len(held_out):,} held-out searches.")


if __name__ == "__main__":
    main()
