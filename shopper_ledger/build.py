"""The worker's stages with no servers: events in, each shopper's history out."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from extractors.extractor import Extractor
from extractors.reader import Unreadable
from ledger.core import visits
from ledger.core.admission import Outcome, round_of, skipped
from ledger.core.history import History
from ledger.core.policy import Policy
from schemas.events import Command, Message
from schemas.verified import VerifiedReading

BATCH = 64


@dataclass(frozen=True)
class Unread:
    """A segment that failed every try, so that its shopper's ledger is incomplete."""

    shopper_id: str
    session_id: str | None
    reason: str


@dataclass(frozen=True)
class Built:
    histories: dict[str, History]
    outcomes: Counter[Outcome]
    """What became of the messages."""
    unreadable: list[Unread]


def build(
    events: Iterable[Message | Command],
    extractor: Extractor,
    policy: Policy,
    now: datetime,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Built:
    """Events need their `at`. `report` gets the segments done and their total. Raises `ModelUnavailable`."""
    histories: dict[str, History] = {}
    outcomes: Counter[Outcome] = Counter()
    # Commands go first: a message refused as paused is gone, even if its `resume` is further down the file.
    events = sorted(events, key=round_of)
    for event in events:
        if reason := skipped(event):
            outcomes[reason] += 1
        elif shopper_id := event.shopper_id:
            if shopper_id not in histories:
                histories[shopper_id] = History(shopper_id, policy)
            if isinstance(event, Message):
                outcomes[histories[shopper_id].add(event, now)] += 1
            else:
                histories[shopper_id].apply(event, now)
    unreadable = _read(list(histories.values()), extractor, now, report)
    if guests := visits.of_guests(events):
        visits.disown((session for history in histories.values() for session in history.sessions), guests)
    return Built(histories, outcomes, unreadable)


def _read(
    histories: list[History], extractor: Extractor, now: datetime, report: Callable[[int, int], None]
) -> list[Unread]:
    """Each round reads all that is unread, in batches that span shoppers. The ledger limits the tries."""
    unreadable = []
    done = 0
    while work := [(history, segment) for history in histories for segment in history.unread(now)]:
        results: dict[str, dict[str, VerifiedReading | Unreadable]] = {}
        for start in range(0, len(work), BATCH):
            batch = work[start : start + BATCH]
            extracted = extractor.extract([segment.texts for _, segment in batch])
            for (history, segment), result in zip(batch, extracted, strict=True):
                results.setdefault(history.shopper_id, {})[segment.id] = result
            report(done + start + len(batch), done + len(work))
        done += len(work)
        histories = [history for history in histories if history.shopper_id in results]
        for history in histories:
            own = results[history.shopper_id]
            readings = {id: None if isinstance(result, Unreadable) else result for id, result in own.items()}
            unreadable += [
                Unread(history.shopper_id, segment.session_id, str(own[segment.id]))
                for segment in history.record(readings, now)
                if segment.parked
            ]
    return unreadable
