"""`build` in a process for each core: with the compact reader, half of the work is Python's."""

import signal
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from extractors.compact.reader import CompactReader
from extractors.extractor import Extractor
from language.vocabulary import Vocabulary
from ledger.core.policy import Policy
from schemas.events import Command, Message
from shopper_ledger.build import Built, build
from shopper_ledger.garbage import collect_seldom

WORTHWHILE = 2_000
"""Fewer events are done before more processes have started."""
_SHARE = 250

Event = Message | Command


def build_shared(
    events: Sequence[Event],
    reader: CompactReader,
    policy: Policy,
    now: datetime,
    report: Callable[[int, int], None],
) -> Built:
    """The same as `build` gives. `report` gets the events done and their total."""
    shares, whole, done = _shares(events), Built({}, Counter(), []), 0
    total = sum(map(len, shares))
    pool = ProcessPoolExecutor(reader.threads, get_context("spawn"), _prepare)
    try:
        results = pool.map(partial(_build, reader.folder, policy, now), shares)
        for share, built in zip(shares, results, strict=True):
            whole.histories.update(built.histories)
            whole.outcomes.update(built.outcomes)
            whole.unreadable.extend(built.unreadable)
            report(done := done + len(share), total)
    finally:
        pool.shutdown(cancel_futures=True)
    return whole


def _shares(events: Sequence[Event]) -> list[list[Event]]:
    """A shopper's events stay together, with those of guests in the same sessions."""
    by_shopper, guests = defaultdict(list), defaultdict(list)
    for event in events:
        if event.shopper_id is None and isinstance(event, Message):
            guests[event.session_id].append(event)
        else:
            by_shopper[event.shopper_id].append(event)
    shares: list[list[Event]] = [[]]
    for own in by_shopper.values():
        if len(shares[-1]) >= _SHARE:
            shares.append([])
        sessions = {event.session_id for event in own if isinstance(event, Message)}
        shares[-1] += [*own, *(event for session in sessions for event in guests.get(session, ()))]
    return shares


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_seldom()


@cache
def _extractor(folder: Path, vocabulary: Vocabulary) -> Extractor:
    return Extractor(CompactReader(folder, threads=1), vocabulary)


def _build(folder: Path, policy: Policy, now: datetime, events: list[Event]) -> Built:
    return build(events, _extractor(folder, policy.vocabulary), policy, now)
