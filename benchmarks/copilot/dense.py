"""What a dense route would add: all-MiniLM-L6-v2 (8-bit ONNX) as a fourth route and as a ranking signal.

    pip install onnxruntime "tokenizers>=1"
    python -m benchmarks.copilot.dense CATALOG SESSIONS --draw 200

It embeds the first 128 tokens of every listing on one core, so take a small catalog.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from time import process_time
from typing import Any

import click
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from benchmarks.copilot.inputs import inputs, print_table
from benchmarks.copilot.people import SHOPPERS
from benchmarks.copilot.protocol import Row, entries, play, score
from copilot import Agent, Catalog, Copilot
from copilot.dialogue.conversation import Conversation
from copilot.ranking.order import Ranking, rank
from copilot.ranking.retrieval import Candidates, allowed, retrieve

_MODEL = "Xenova/all-MiniLM-L6-v2"


class _Encoder:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(hf_hub_download(_MODEL, "tokenizer.json")).compile()
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self._model = onnxruntime.InferenceSession(
            hf_hub_download(_MODEL, "onnx/model_quantized.onnx"), settings
        )

    def __call__(self, text: str) -> Any:
        *tokens, end = self._tokenizer.encode(text, padding=None, truncation=None).ids
        ids = np.array([[*tokens[:127], end]])
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector = self._model.run(None, given)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


class _DenseCopilot(Copilot):
    def __init__(self, catalog: Catalog, encode: Any, vectors: Any, weight: float) -> None:
        super().__init__(catalog)
        self._encode, self._vectors, self._weight = encode, vectors, weight

    def _ranking(self, state: Conversation) -> Ranking:
        query = ", ".join(str(clause) for clause in (state.product, *(wish.clause for wish in state.wishes)))
        if not query:
            return super()._ranking(state)
        similar = self._vectors @ self._encode(query)
        lexical = retrieve(state, self.catalog, self._tuning)
        nearest = np.argsort(-similar)[:100]
        rows = np.union1d(lexical.rows, nearest[allowed(state, self.catalog)[nearest]])
        signal = self._weight * similar.astype(float) / self._tuning.agreement
        signal[lexical.rows] += lexical.agreement
        return rank(Candidates(rows, signal[rows]), state, self.catalog, self._tuning)


@click.command(help=__doc__)
@inputs
def main(catalog: Path, products: dict[str, Row], sessions: list[Row]) -> None:
    started = process_time()
    index = Catalog.read(catalog)
    indexing, encode = process_time() - started, cache(_Encoder())
    started = process_time()
    fields = ("title", "features", "details")
    listings = (
        ". ".join(entry for name in fields for entry in entries(row.get(name))) for row in products.values()
    )
    vectors = np.stack([encode(listing) for listing in listings])
    embedding = process_time() - started

    def rows() -> Iterator[list[object]]:
        for weight in (0, 2, 8):
            agent = Agent(_DenseCopilot(index, encode, vectors, weight) if weight else Copilot(index))
            scores = [
                score(play(agent, sessions, products, SHOPPERS[name])) for name in ("protocol", "informal")
            ]
            yield [weight or "no dense route", *(f"{found.technical:.3f}" for found in scores)]

    print_table(["Weight of cosine similarity", "protocol", "informal"], rows())
    print(f"\nEmbedding the catalog took {embedding / indexing:.0f} times the CPU time of indexing it.")


if __name__ == "__main__":
    main()
