"""Counts what became of each search that asked for hints."""

from functools import cache
from time import monotonic
from typing import get_args

from copilot.memory.planner import Reason
from copilot.memory.rollout import Arm
from copilot.memory.service import HintsResponse
from shopper_ledger.api.watch.requests import log
from streams.telemetry import metrics

_WARN_SECONDS = 10


class HintCounts:
    def __init__(self) -> None:
        self._asked = {arm: metrics.HINTS_ASKED.labels(arm) for arm in get_args(Arm)}
        self._withheld = {reason: metrics.HINTS_WITHHELD.labels(reason) for reason in get_args(Reason)}
        self._given = cache(metrics.HINTS_GIVEN.labels)
        self._quiet_until = 0.0

    def add(self, response: HintsResponse) -> HintsResponse:
        self._asked[response.arm].inc()
        for hint in response.hints:
            self._given(hint.key).inc()
        for reason in response.withheld:
            self._withheld[reason].inc()
        if "ledger_unavailable" in response.withheld and monotonic() >= self._quiet_until:
            # The status is 200, so no other line would tell on-call that memory is off.
            log.warning("searched without memory", cause="ledger_unavailable")
            self._quiet_until = monotonic() + _WARN_SECONDS
        return response
