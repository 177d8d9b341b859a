"""Span F1 for product, brand and colour on QueryNER (Palen-Michel, Liang, Wu and Lignos, 2024).

    python -m benchmarks.queryner QUERYNER.jsonl

Each line holds `split`, `tokens` and BIO `labels`. A span is right only if its type and all its words match.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from extractors.extractor import Extractor
from extractors.prompted.form import plain
from extractors.reader import Unreadable
from schemas.base import Shape
from schemas.reading import Reading
from schemas.verified import VerifiedReading
from shopper_ledger.cli.settings import ModelSettings, options
from shopper_ledger.evaluation.rates import Rate
from shopper_ledger.evaluation.recording import RecordingReader
from shopper_ledger.feeds.files import FILE, models
from shopper_ledger.terminal import progress

TYPES = {"core_product_type": "product", "creator": "brand", "color": "colour"}
BATCH = 128

Spans = set[tuple[str, str]]
"""Type and words. A reading gives no positions, so a span typed twice in one query counts once."""


class Query(Shape):
    """One line of the data."""

    split: str
    tokens: list[str]
    labels: list[str]


def labelled_spans(query: Query) -> Spans:
    spans: list[tuple[str, list[str]]] = []
    for token, label in zip(query.tokens, query.labels, strict=True):
        if label.startswith("I-") and spans and spans[-1][0] == label[2:]:
            spans[-1][1].append(token)
        else:
            spans.append((label[2:], [token]))
    return {(TYPES[name], plain(" ".join(words))) for name, words in spans if name in TYPES}


def read_spans(reading: Reading | VerifiedReading | Unreadable) -> Spans:
    """QueryNER labels "nike" in "not nike" too, so avoided brands and colours count."""
    if isinstance(reading, Unreadable):
        return set()
    return {
        (name, plain(value if isinstance(value, str) else value.value))
        for intent in reading.intents
        for name, values in (
            ("product", [intent.product]),
            ("brand", intent.brands),
            ("brand", intent.brands_avoided),
            ("colour", intent.colors),
            ("colour", intent.colors_avoided),
        )
        for value in values
    }


def rows(arm: str, labelled: Sequence[Spans], found: Sequence[Spans]) -> list[str]:
    right = Counter(name for gold, ours in zip(labelled, found, strict=True) for name, _ in gold & ours)
    expected, given = (Counter(name for spans in side for name, _ in spans) for side in (labelled, found))
    return [
        f"| {name} | {arm} | {Rate(hits=right[name], total=given[name])} "
        f"| {Rate(hits=right[name], total=expected[name])} "
        f"| {2 * right[name] / max(given[name] + expected[name], 1):.3f} |"
        for name in TYPES.values()
    ]


@click.command(help=__doc__)
@click.argument("file", type=FILE)
@click.option("--split", default="test", show_default=True, help="Use dev for error analysis.")
@click.option("--limit", type=click.IntRange(1), help="Take only the first queries of the split.")
@options(model=ModelSettings)
def main(file: Path, split: str, limit: int | None, model: ModelSettings) -> None:
    queries = [query for query in models(file, Query) if query.split == split][:limit]
    if not queries:
        raise click.ClickException("The file holds no queries of that split.")
    sessions = [[" ".join(query.tokens)] for query in queries]
    verified: list[VerifiedReading | Unreadable] = []
    with closing(RecordingReader(model.open())) as recorder, progress("Reading", len(sessions)) as report:
        for start in range(0, len(sessions), BATCH):
            verified += Extractor(recorder, cache_size=0).extract(sessions[start : start + BATCH])
            report(len(verified))
        unreadable = sum(isinstance(reading, Unreadable) for reading in verified)
        print(f"{len(queries):,} {split} queries, read by {recorder.name}; {unreadable} unreadable.\n")
    labelled = [labelled_spans(query) for query in queries]
    print("| Span | Arm | Precision (95% Wilson) | Recall (95% Wilson) | F1 |\n|---|---|---|---|---|")
    print(*rows("model", labelled, [read_spans(recorder.reading_of(s)) for s in sessions]), sep="\n")
    print(*rows("verified", labelled, [read_spans(reading) for reading in verified]), sep="\n")


if __name__ == "__main__":
    main()
