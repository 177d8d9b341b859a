"""A shop's choices about what may be kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from language import placing
from language.vocabulary import BUILT_IN, Vocabulary
from ledger.core.clock import DEFAULT_PERIODS, Periods
from ledger.core.ids import digest

RULES = 2
"""Raise it when the merge or a view would make another profile of the same records."""


@dataclass(frozen=True)
class Policy:
    sensitive: Literal["ask", "drop"] = "ask"
    """Quarantine a sensitive topic as a prompt, or drop it unasked."""
    keep_people: bool = True
    """Keep the people whom a shopper buys for, and their facts."""
    opt_in: bool = False
    """Store nothing until a shopper has sent `resume`."""
    vocabulary: Vocabulary = BUILT_IN
    """What is known to be harmless, and so may be published."""
    periods: Periods = DEFAULT_PERIODS

    @cached_property
    def fingerprint(self) -> str:
        """Workers store every shopper anew when it changes.

        The choices that delete are left out, or one worker with a mistyped flag would delete for everyone.
        """
        return digest(str(RULES), str(placing.VERSION), self.vocabulary.fingerprint)


DEFAULT_POLICY = Policy()
