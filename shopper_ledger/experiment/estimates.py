"""The statistics. Shoppers are what was assigned at random, so they, not searches, are the sample."""

from collections.abc import Sequence
from math import exp, log, sqrt
from statistics import NormalDist

from schemas.base import Shape

_Z = NormalDist().inv_cdf(0.975)

Tally = tuple[int, int]
"""One shopper's searches that had the outcome, and all their searches."""


class Lift(Shape):
    """The share of searches with an outcome in each arm. Intervals are 95%."""

    control: float
    on: float
    difference: float
    interval: tuple[float, float]
    relative: float | None
    """The difference as a share of control's rate; absent where a rate is zero."""
    relative_interval: tuple[float, float] | None


def lift(control: Sequence[Tally], on: Sequence[Tally]) -> Lift:
    """Each arm needs two shoppers or more."""
    (before, before_variance), (after, after_variance) = _rate(control), _rate(on)
    difference, margin = after - before, _Z * sqrt(before_variance + after_variance)
    relative = relative_interval = None
    if before and after:
        ratio, spread = (
            log(after / before),
            _Z * sqrt(before_variance / before**2 + after_variance / after**2),
        )
        relative, relative_interval = exp(ratio) - 1, (exp(ratio - spread) - 1, exp(ratio + spread) - 1)
    return Lift(
        control=before,
        on=after,
        difference=difference,
        interval=(difference - margin, difference + margin),
        relative=relative,
        relative_interval=relative_interval,
    )


def _rate(shoppers: Sequence[Tally]) -> tuple[float, float]:
    """The rate and its variance, by leaving out one shopper at a time.

    The usual sandwich formula gives almost no variance where one bot made most of the searches.
    """
    hits, total = map(sum, zip(*shoppers, strict=True))
    without = [(hits - own_hits) / (total - own_total) for own_hits, own_total in shoppers]
    mean = sum(without) / len(without)
    return hits / total, (1 - 1 / len(without)) * sum((rate - mean) ** 2 for rate in without)


def split_p_value(control: int, on: int, share: float) -> float:
    """How often a fair assignment strays this far from `share`, which is between 0 and 1."""
    total = control + on
    excess = max(abs(on - total * share) - 0.5, 0)
    return 2 * NormalDist().cdf(-excess / sqrt(total * share * (1 - share))) if total else 1.0
