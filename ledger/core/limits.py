"""What keeps a merge and a profile small, however much a shopper types."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ledger.core.beliefs import Belief
from ledger.core.merge import Beliefs
from ledger.core.records import Session, Sighting

REPEATS = 4
"""Of one claim in one session, only so many sightings count: the last ones."""

LIMITS = {"facts": 100, "candidates": 30, "brands": 50, "people": 20, "theirs": 10, "habits": 20}
"""The length of a profile's lists; `theirs` is one person's facts. Consented values need a consent each."""


def witnesses(sessions: Iterable[Session]) -> list[Session]:
    """The sessions with only the sightings that count, and only the messages that hold them."""
    found = []
    for session in sessions:
        seen: Counter[object] = Counter()
        entries = []
        for entry in reversed(session.entries):
            claims = [claim for claim in entry.claims if seen[sense(claim)] < REPEATS]
            if claims:
                seen.update(map(sense, claims))
                entries.append(entry.model_copy(update={"claims": claims, "read": None}))
        if entries:
            found.append(session.with_only(entries[::-1]))
    return found


def sense(claim: Sighting) -> object:
    """Equal for sightings that say the same."""
    said = claim.key, claim.value, claim.person, claim.stated, claim.retracted
    return *said, claim.topic, claim.goods, claim.region, claim.standing


def capped(beliefs: Beliefs) -> Beliefs:
    """The best-supported of each of the profile's lists. The rest return as their evidence grows."""
    lists: dict[str, list[Belief]] = defaultdict(list)
    for belief in beliefs.facts:
        brand = belief.key.startswith("brand")
        lists["candidates" if not belief.active else "brands" if brand else "facts"].append(belief)
    kept = {belief for name, each in lists.items() for belief in _best(each, LIMITS[name])}
    kept.update(_best([person.belief for person in beliefs.people], LIMITS["people"]))
    return replace(
        beliefs,
        facts=[belief for belief in beliefs.facts if belief in kept],
        people={
            person: _best([belief for belief in facts if belief.active], LIMITS["theirs"])
            for person, facts in beliefs.people.items()
            if person.belief in kept
        },
        habits=_best(beliefs.habits, LIMITS["habits"]),
    )


def _best(beliefs: list[Belief], limit: int) -> list[Belief]:
    """In the order given. Saying a thing outright weighs as much as implying it once more."""
    support = [(belief.sessions + belief.stated, belief.latest.entry.at) for belief in beliefs]
    ranked = sorted(range(len(beliefs)), key=support.__getitem__)
    return [beliefs[index] for index in sorted(ranked[-limit:])]
