"""Which shoppers' searches get memory."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal, Self

Arm = Literal["off", "shadow", "control", "on"]
BUCKETS = 10_000


def bucket(shopper_id: str) -> int:
    """From 0 to 9,999. The prefix keeps it apart from a shop's other splits by a hash of the id."""
    return int.from_bytes(sha256(f"memory:{shopper_id}".encode()).digest()[:4], "big") % BUCKETS


@dataclass(frozen=True)
class Rollout:
    """The lowest buckets are on, so a larger share keeps everyone who was on already."""

    buckets: int = 0
    others: Arm = "off"

    @classmethod
    def parse(cls, text: str) -> Self:
        """`off`, `shadow`, `on`, or a share such as `10%` or `0.1`. Raises `ValueError`."""
        text = text.strip().lower()
        if text in ("off", "shadow"):
            return cls(0, "off" if text == "off" else "shadow")
        if text == "on":
            return cls(BUCKETS, "control")
        # A bare 1 could be everyone or one in a hundred, so a fraction needs its point.
        if re.fullmatch(r"\d{1,3}(\.\d{1,2})? ?%|[01]?\.\d{1,4}|0", text):
            share = float(text.rstrip("% ")) / (100 if text.endswith("%") else 1)
            if share <= 1:
                return cls(round(share * BUCKETS), "control")
        raise ValueError("must be off, shadow, on, or a share such as 10% or 0.1, in steps of 0.01%.")

    @property
    def share(self) -> float:
        return self.buckets / BUCKETS

    def arm(self, shopper_id: str | None) -> Arm:
        """A guest is in no arm of an experiment."""
        if shopper_id is None:
            return "off"
        return "on" if bucket(shopper_id) < self.buckets else self.others
