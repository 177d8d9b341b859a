"""Ids that come out the same on every worker, replay and reread."""

from hashlib import sha256

from language.spelling import normalize


def digest(*parts: str, length: int = 16) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()[:length]


def fact_id(shopper_id: str, person: str | None, key: str, value: str) -> str:
    """The id of a fact, a brand or a prompt."""
    return digest(shopper_id, normalize("person", person or ""), key, normalize(key, value))


def person_id(shopper_id: str, person: str) -> str:
    return fact_id(shopper_id, person, "person", person)
