"""Checks a model's reading against the words that were typed. It only drops or weakens; see docs/rules.md."""

from extractors.reader import Session
from extractors.verifier.claims import check_claims
from extractors.verifier.evidence import Evidence
from extractors.verifier.intents import check_intent
from language.vocabulary import BUILT_IN, Vocabulary
from schemas.reading import Reading
from schemas.verified import VerifiedReading

__all__ = ["VERSION", "verify"]

VERSION = 7
"""Recorded with each reading. Raise it when a rule or a word list changes what is kept."""


def verify(
    reading: Reading, session: Session, model: str, vocabulary: Vocabulary = BUILT_IN
) -> VerifiedReading:
    """What is left of `reading`, each value tied to its message and span, and what was dropped and why."""
    evidence = Evidence(reading, session, vocabulary)
    intents = [kept for intent in reading.intents if (kept := check_intent(evidence, intent))]
    claims = check_claims(evidence, reading)
    denied = [
        (span.message, span.start, span.end) for span in map(evidence.text.span, evidence.screen.denied)
    ]
    drops = list(evidence.drops.values())
    return VerifiedReading(
        model=model, verifier=VERSION, intents=intents, claims=claims, drops=drops, denied=denied
    )
