"""The encoder's outputs for one session, as spans and the links between them."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.compact import tags
from extractors.compact.windows import Window, Word


class Span(NamedTuple):
    """Words of one message that a layer has tagged."""

    kind: str
    value: str
    message: int
    start: int
    stop: int


class Tagged:
    """A session after the encoder. `outputs` has a row for each word of each window."""

    def __init__(
        self,
        messages: Sequence[str],
        words: Sequence[Word],
        windows: Sequence[Window],
        outputs: Sequence[NDArray[np.float32]],
    ) -> None:
        self._messages, self._words, self._windows, self._outputs = messages, words, windows, outputs
        fresh = [rows[w.fresh - w.words.start :] for w, rows in zip(windows, outputs, strict=True)]
        self._chances = tags.probabilities(np.concatenate(fresh))

    def spans(self, layer: str, least: float = 0.5) -> list[Span]:
        """The layer's spans in typed order: words with at least this chance of being in one."""
        words, chances = self._words, self._chances
        inside = (chances[:, tags.COLUMNS[layer].start] <= 1 - least).nonzero()[0].tolist()
        begins = chances[:, tags.COLUMNS[f"{layer}_begins"].start + 1]
        runs: list[list[int]] = []
        for at in inside:
            if runs and runs[-1][1] == at and words[at - 1].message == words[at].message and begins[at] < 0.5:
                runs[-1][1] += 1
            else:
                runs.append([at, at + 1])
        spans = []
        for start, stop in runs:
            message = words[start].message
            value = self._messages[message][words[start].start : words[stop - 1].end]
            if any(map(str.isalnum, value)):
                kind = tags.LAYERS[layer][1 + chances[start:stop, tags.COLUMNS[layer]].sum(0)[1:].argmax()]
                spans.append(Span(kind, value, message, start, stop))
        return spans

    def certainty(self, layer: str, span: Span) -> float:
        """The chance of its weakest point: a word that may be of another kind, or a doubtful edge."""
        kinds, begins = (
            self._chances[:, tags.COLUMNS[layer]],
            self._chances[:, tags.COLUMNS[f"{layer}_begins"]],
        )
        chances = [*kinds[span.start : span.stop, tags.LAYERS[layer].index(span.kind)]]
        chances += [*begins[span.start + 1 : span.stop, 0]]
        for edge in (span.start, span.stop):
            if 0 < edge < len(kinds) and self._words[edge - 1].message == self._words[edge].message:
                outside = edge - (edge == span.start)
                chances.append(1 - (1 - kinds[outside, 0]) * begins[edge, 0])
        return float(min(chances))

    def choice(self, head: str, span: Span) -> str:
        """What a head says of a span."""
        return tags.HEADS[head][
            int(self._chances[span.start : span.stop, tags.COLUMNS[head]].sum(0).argmax())
        ]

    def linked(self, link: str, source: Span, targets: Sequence[Span]) -> Span | None:
        """The best of the targets in the source's window. If it shows none, the last one before it."""
        number = bisect_right(self._windows, source.start, key=lambda window: window.fresh) - 1
        shown, rows = self._windows[number].words, self._outputs[number]
        first, last = (bisect_right(targets, edge - 1, key=_start) for edge in (shown.start, shown.stop))
        if last - first < 2:
            return targets[last - 1] if last else None
        places = [target.start for target in targets[first:last]]
        asking, answering = tags.link_columns(link)
        scores = (
            rows[[at - shown.start for at in places], answering] * rows[source.start - shown.start, asking]
        )
        return targets[
            first + int((scores.sum(1) + tags.nearness(self._words, source.start, places)).argmax())
        ]


def _start(span: Span) -> int:
    return span.start
