"""Ids that come out the same on every worker, replay and reread."""

from collections.abc import Collection, Mapping
from hashlib import sha256

from language.spelling import normalize

JOINT = "."
"""Between the parts of an id that stands for several spellings."""
_MOST_PARTS = 11
"""A command's id has at most 200 characters."""


def digest(*parts: str, length: int = 16) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:length]


def fact_id(shopper_id: str, person: str | None, key: str, value: str) -> str:
    """The id of one spelling of a fact, a brand, a habit or a prompt."""
    return normalized_id(shopper_id, normalize("person", person or ""), key, normalize(key, value))


def normalized_id(shopper_id: str, person: str, key: str, value: str) -> str:
    """The same, of a person and a value that are normalised already."""
    return digest(shopper_id, person, key, value)


def person_id(shopper_id: str, person: str) -> str:
    return fact_id(shopper_id, person, "person", person)


def joint_id(spellings: Mapping[str, Collection[str]]) -> str:
    """One id that reaches all these spellings, each given by its own id with the ids that reach it.

    A forget holds only digests, and must do the same whichever of the spellings has been read by then.
    """
    parts: list[str] = []
    left = dict(spellings)
    while left and len(parts) < _MOST_PARTS:
        parts.append(max(left, key=lambda own: sum(own in ids for ids in left.values())))
        left = {own: ids for own, ids in left.items() if parts[-1] not in ids}
    return JOINT.join(parts)
