"""A share of hits, with its 95% Wilson score interval."""

from math import sqrt
from statistics import NormalDist

from pydantic import computed_field

from schemas.base import Shape

_Z = NormalDist().inv_cdf(0.975)


class Rate(Shape):
    """`hits` of `total`. With nothing to count it has no value: an empty ledger is not precise."""

    hits: int
    total: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, as the normal approximation has no width at 100%, where precision should be."""
        if not self.total:
            return None
        middle = self.hits + _Z**2 / 2
        spread = _Z * sqrt(self.hits * (self.total - self.hits) / self.total + _Z**2 / 4)
        scale = self.total + _Z**2
        return round(abs(middle - spread) / scale, 4), round((middle + spread) / scale, 4)

    def __format__(self, style: str) -> str:
        """As in "0.667 (0.21-0.94)", or with the style "counts", "2/3 (0.21-0.94)"."""
        if self.interval is None:
            return "-"
        low, high = self.interval
        figure = f"{self.hits}/{self.total}" if style == "counts" else f"{self.value:.3f}"
        return f"{figure} ({low:.2f}-{high:.2f})"
