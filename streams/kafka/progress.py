"""How far one consumer has come in each of its partitions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from faust.types import TP, Message
from prometheus_client import Gauge

from streams.kafka.internals import Broken, Fetched
from streams.telemetry import metrics


class Progress:
    """Follows each record from fetch to agent, so that nothing is committed past one that Faust loses.

    Faust drops what it has fetched around a rebalance, and counts on seeking back. When one rebalance
    follows another at once, the seek can come too early. Offsets alone would not show the hole:
    compaction and transactions leave gaps too.
    """

    def __init__(self) -> None:
        self.corrupt: dict[TP, int] = {}
        self._positions: dict[TP, int] = {}
        self._owed: dict[TP, set[int]] = defaultdict(set)
        self._in_hand: dict[TP, int] = {}
        self._held_back: dict[TP, int] = {}
        self._reported: set[TP] = set()

    @property
    def owing(self) -> bool:
        """Whether fetched records have yet to reach the agent."""
        return any(self._owed.values())

    def assigned(self, partitions: Collection[TP]) -> None:
        self._positions, self._in_hand, self._held_back = {}, {}, {}
        for tp in self._owed.keys() - set(partitions):
            del self._owed[tp]
        self._halt({tp: offset for tp, offset in self.corrupt.items() if tp in partitions})

    def fetched(self, fetched: Fetched) -> None:
        for tp in fetched.rewound:
            self._held_back.pop(tp, None)
        for tp, offsets in fetched.offsets.items():
            self._owed[tp].update(offsets)
        self._positions = fetched.positions
        self._halt(fetched.corrupt)

    def take(self, messages: Sequence[Message]) -> None:
        """The agent gets these now. Raises `Broken` if an earlier one never came."""
        for message in messages:
            self._owed[message.tp].discard(message.offset)
        if any(min(self._owed[tp], default=end) < end for tp, end in _after(messages).items()):
            raise Broken("records were skipped")
        self._in_hand = {message.tp: message.offset for message in reversed(messages)}

    def finish(self, messages: Sequence[Message], finished: int) -> dict[TP, int]:
        """The offsets to commit, where the agent has handled these and lets go of the first `finished`."""
        in_hand, self._in_hand = self._in_hand, {}
        if not in_hand:
            # A rebalance came between, and they will come again.
            return {}
        offsets: dict[TP, int] = {}
        if finished:
            offsets, self._held_back = self._held_back | _after(messages[:finished]), {}
        self._held_back |= _after(messages[finished:])
        return offsets

    def lag(self, extents: Mapping[TP, range]) -> dict[TP, int]:
        """How many offsets of each partition are yet to be handled."""
        lag = {}
        for tp, extent in extents.items():
            position = self._positions.get(tp, extent.start)
            done = min(position, self._in_hand.get(tp, position), *self._owed.get(tp, ()))
            lag[tp] = extent.stop - done if extent.start <= done <= extent.stop else len(extent)
        return lag

    def report(self, lag: Mapping[TP, int]) -> None:
        _replace(metrics.CONSUMER_LAG, self._reported, lag)
        self._reported = set(lag)

    def close(self) -> None:
        self.report({})
        self._halt({})

    def _halt(self, corrupt: dict[TP, int]) -> None:
        _replace(metrics.CORRUPT_BATCH, self.corrupt, corrupt)
        self.corrupt = corrupt


def _replace(gauge: Gauge, old: Collection[TP], new: Mapping[TP, int]) -> None:
    for tp in set(old) - new.keys():
        gauge.remove(*tp)
    for tp, value in new.items():
        gauge.labels(*tp).set(value)


def _after(messages: Sequence[Message]) -> dict[TP, int]:
    return {message.tp: message.offset + 1 for message in messages}
