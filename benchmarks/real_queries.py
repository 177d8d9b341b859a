"""How often the pipeline finds something in a lone real query, where there is almost never a fact.

    python -m benchmarks.real_queries QUERIES.txt --out FOLDER

Each line is a shopper of its own. FOLDER gets the findings to read, and `readings.jsonl` with the model's
raw readings: a later run with the same model reuses them, and only verifies and merges again.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import click

from extractors.extractor import Extractor
from extractors.prompted.form import render_session
from ledger.core.policy import DEFAULT_POLICY
from schemas.base import Shape
from schemas.events import Message
from schemas.private import Explanation
from schemas.reading import Reading
from shopper_ledger.build import build
from shopper_ledger.cli.settings import ModelSettings, options
from shopper_ledger.evaluation.recording import RecordingReader
from shopper_ledger.feeds.files import FILE, lines, models
from shopper_ledger.terminal import progress

BATCH = 256
SAMPLE = 100
FINDINGS = {
    "facts": "an active fact or brand of the shopper's",
    "candidates": "a candidate, which has no effect",
    "people": "a person",
    "prompts": "a prompt in the quarantine",
    "unreadable": "no reading",
}

Findings = dict[str, list[dict[str, object]]]


class Saved(Shape):
    """One line of `readings.jsonl`."""

    model: str
    session: str
    reading: Reading


def survey(queries: Sequence[str], recorder: RecordingReader, saved: Path) -> Findings:
    """The queries behind each kind of finding. Readings are saved batch by batch, so a run can resume."""
    if saved.exists():
        earlier = (line for line in models(saved, Saved) if line.model == recorder.name)
        recorder.readings.update((line.session, line.reading) for line in earlier)
    now, extractor = datetime.now(UTC), Extractor(recorder, cache_size=0)
    findings: Findings = {name: [] for name in FINDINGS}
    with progress("Reading queries", len(queries)) as report:
        for start in range(0, len(queries), BATCH):
            batch = queries[start : start + BATCH]
            new = sorted({render_session([query]) for query in batch} - recorder.readings.keys())
            events = [Message(shopper_id=f"u{n}", text=query, at=now) for n, query in enumerate(batch)]
            histories = build(events, extractor, DEFAULT_POLICY, now).histories
            _save(new, recorder, saved)
            for number, query in enumerate(batch):
                found = defaultdict(list)
                for name, words in _found(histories[f"u{number}"].explain(now)):
                    found[name].append(words)
                for name, all_words in found.items():
                    findings[name].append({"query": query, "found": all_words})
            report(start + len(batch))
    return findings


def _save(sessions: list[str], recorder: RecordingReader, saved: Path) -> None:
    with saved.open("a", encoding="utf-8") as file:
        for session in sessions:
            if isinstance(reading := recorder.readings.get(session), Reading):
                line = Saved(model=recorder.name, session=session, reading=reading)
                print(line.model_dump_json(exclude_defaults=True), file=file)


def _found(explanation: Explanation) -> Iterator[tuple[str, str]]:
    for entry in explanation.entries:
        if entry.status == "person":
            yield "people", entry.value
        elif entry.person is None:
            yield "candidates" if entry.status == "candidate" else "facts", f"{entry.key} {entry.value}"
    yield from (("prompts", f"{prompt.topic} {prompt.value}") for prompt in explanation.prompts)
    yield from (("unreadable", message.state) for message in explanation.messages if message.state != "read")


@click.command(help=__doc__)
@click.argument("file", type=FILE)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--limit", type=click.IntRange(1), help="Take a seeded sample of this many queries.")
@options(model=ModelSettings)
def main(file: Path, out: Path, limit: int | None, model: ModelSettings) -> None:
    queries = [text for _, text in lines(file)]
    if not queries:
        raise click.ClickException("The file holds no queries.")
    if limit:
        queries = random.Random(0).sample(queries, min(limit, len(queries)))
    out.mkdir(parents=True, exist_ok=True)
    with closing(RecordingReader(model.open())) as recorder:
        findings = survey(queries, recorder, out / "readings.jsonl")
        print(f"{len(queries):,} queries, read by {recorder.name}.\n")
    print("| Queries that gave | Count | Share | To read |\n|---|---|---|---|")
    for name, rows in findings.items():
        kept = rows if name == "facts" else random.Random(0).sample(rows, min(SAMPLE, len(rows)))
        text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in kept)
        (out / f"{name}.jsonl").write_text(text, encoding="utf-8")
        share = len(rows) / len(queries)
        print(f"| {FINDINGS[name]} | {len(rows):,} | {share:.2%} | {len(kept)} in {name}.jsonl |")


if __name__ == "__main__":
    main()
