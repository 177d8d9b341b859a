"""What keeps a merge and a profile small, however much a shopper types."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ledger.core.ids import person_id
from ledger.core.merge import Belief, Beliefs
from ledger.core.records import Session, Sighting

REPEATS = 4
"""Of one claim in one session, only so many sightings count: the last ones."""

LIMITS = {"facts": 100, "candidates": 30, "brands": 50, "people": 20, "theirs": 10}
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
    return claim.key, claim.value, claim.person, claim.stated, claim.retracted, claim.topic, claim.goods


def capped(beliefs: Beliefs) -> Beliefs:
    """The best-supported of each of the profile's lists. The rest return as their evidence grows."""
    lists: dict[tuple[str, str], list[Belief]] = defaultdict(list)
    for belief in beliefs.facts:
        person = belief.latest.claim.person
        brand = belief.key.startswith("brand")
        name = "candidates" if not belief.active else "theirs" if person else "brands" if brand else "facts"
        lists[name, person_id("", person) if person else ""].append(belief)
    kept = {id(belief) for (name, _), each in lists.items() for belief in _best(each, LIMITS[name])}
    return replace(
        beliefs,
        facts=[belief for belief in beliefs.facts if id(belief) in kept],
        people=_best(beliefs.people, LIMITS["people"]),
    )


def _best(beliefs: list[Belief], limit: int) -> list[Belief]:
    """In the order given. Saying a thing outright weighs as much as implying it once more."""
    support = [(belief.sessions + belief.stated, belief.latest.entry.at) for belief in beliefs]
    ranked = sorted(range(len(beliefs)), key=support.__getitem__)
    return [beliefs[index] for index in sorted(ranked[-limit:])]
