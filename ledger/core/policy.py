"""A shop's choices about what may be kept."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Policy:
    sensitive: Literal["ask", "drop"] = "ask"
    """Quarantine a sensitive topic as a prompt, or drop it unasked."""
    keep_people: bool = True
    """Keep the people whom a shopper buys for, and their facts."""
    opt_in: bool = False
    """Store nothing until a shopper has sent `resume`."""


DEFAULT_POLICY = Policy()
