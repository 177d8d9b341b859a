"""Profiles, explanations and prompts as a person reads them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime

from rich.console import RenderableType
from rich.text import Text

from ledger.core.admission import Outcome
from schemas.private import Evidence, Explanation, HeldMessage, Prompt
from schemas.profile import LedgerFact, LedgerPerson, Profile
from shopper_ledger.terminal import count, marked, notice, safe, table

_FACT_COLUMNS = ("Key", "Value", "Evidence", "Last seen", "Id")


def profile_view(profile: Profile) -> Iterator[RenderableType]:
    ledger, stats = profile.ledger, profile.stats
    read = f"{count(stats.queries_processed, 'message')} in {count(stats.sessions_processed, 'session')}"
    by = f", read by {stats.model}" if stats.model else ""
    yield Text.assemble((safe(f"Shopper {profile.shopper_id}"), "bold"), safe(f": {read}{by}"))
    people = [
        row
        for person in ledger.people
        for row in [
            (called(person), "", "", count(person.sessions, "session"), person.id),
            *(("", fact.key, fact.value, _weight(fact), fact.id) for fact in person.facts),
        ]
    ]
    habits = [(h.value, count(h.sessions, "session"), _day(h.last_seen_at), h.id) for h in ledger.habits]
    brands = [(name, ", ".join(names)) for name, names in ledger.brands if names]
    consented = [(c.topic, c.value, c.person or "shopper", c.id) for c in ledger.consented]
    sections: list[tuple[str, Sequence[str], Sequence[Sequence[object]]]] = [
        ("Facts", _FACT_COLUMNS, list(map(_fact_row, ledger.facts))),
        ("Candidates (no effect yet)", _FACT_COLUMNS, list(map(_fact_row, ledger.candidates))),
        ("People", ("Person", "Key", "Value", "Evidence", "Id"), people),
        ("Habits", ("Asks for", "Evidence", "Last seen", "Id"), habits),
        ("Brands", ("Stance", "Names"), brands),
        ("Remembered with consent", ("Topic", "Value", "About", "Id"), consented),
    ]
    tables: list[RenderableType] = [table(*section) for section in sections if section[2]]
    yield from tables or ["The ledger is empty."]


def explanation_view(explanation: Explanation) -> Iterator[RenderableType]:
    yield Text(safe(f"Shopper {explanation.shopper_id}"), "bold")
    if explanation.paused:
        yield "Paused: the public profile is empty, and nothing is stored until `resume`."
    for entry in (*explanation.entries, *explanation.unplaced):
        about = f" of {entry.person}" if entry.person and entry.key != "person" else ""
        name = entry.value if entry.key == "person" else f"{entry.key}{about} = {entry.value}"
        yield Text.assemble(f"\n{entry.status} ", (safe(name), "bold"), (f"  id {entry.id}", "dim"))
        yield from map(_evidence_line, entry.evidence)
    yield "" if explanation.entries else "The ledger is empty."
    if explanation.unplaced:
        yield "What is unplaced stays private, as the vocabulary cannot tell that it is harmless."
        yield ""
    drops = [
        (
            drop.rule,
            f"{drop.key} = {drop.value}",
            "weakened: " * drop.weakened + drop.reason,
            message.text or "",
        )
        for message in explanation.messages
        for drop in message.drops
    ]
    if drops:
        yield table("Dropped by the verifier", ("Rule", "Claim", "Why", "Message"), sorted(drops))
    if explanation.prompts:
        yield from prompts_view(explanation.prompts)
    for state, advice in (("unread", "waiting for a worker"), ("parked", "parked: see `dead-letters`")):
        if number := sum(message.state == state for message in explanation.messages):
            yield f"Not read yet: {count(number, 'message')} ({advice})."


def prompts_view(prompts: Sequence[Prompt]) -> Iterator[RenderableType]:
    yield Text("Should I remember this?" if prompts else "No prompt is waiting.", "bold")
    for prompt in prompts:
        about = f" ({prompt.person})" if prompt.person else ""
        tail = f"  id {prompt.id}, deleted on {_day(prompt.expires_at)} unless accepted"
        yield Text.assemble(f"\n{prompt.topic} ", (safe(prompt.value + about), "bold"), (tail, "dim"))
        yield from map(_evidence_line, prompt.evidence)


def messages_view(messages: Sequence[HeldMessage]) -> RenderableType:
    """With the ids that `hide` takes."""
    rows = [(_minute(m.at), m.session_id or "", m.message_id, m.state, m.text or "") for m in messages]
    return table("Messages", ("At (UTC)", "Session", "Id", "State", "Text, while held"), rows)


def barred_notice(outcomes: Counter[Outcome]) -> None:
    """Tell of the messages that were fit to keep, until the ledger's rules had their say."""
    reasons = {"paused": "paused or not opted in"}
    if parts := [
        f"{n:,} {reasons.get(why, why)}"
        for why, n in sorted(outcomes.items())
        if why not in ("stored", "guest")
    ]:
        notice(f"Messages not stored: {', '.join(parts)}.")


def called(person: LedgerPerson) -> str:
    if (months := person.age_months) is None:
        return person.label
    return f"{person.label} (now {count(months, 'month') if months < 24 else count(months // 12, 'year')})"


def _fact_row(fact: LedgerFact) -> tuple[str, ...]:
    about = fact.system or fact.kind
    return (
        fact.key,
        fact.value + (f" ({about})" if about and about not in fact.value else ""),
        _weight(fact),
        _day(fact.last_seen_at),
        fact.id,
    )


def _weight(fact: LedgerFact) -> str:
    return f"{'stated' if fact.stated else 'implied'}, {count(fact.sessions, 'session')}"


def _evidence_line(seen: Evidence) -> Text:
    # Once the message has expired, only the claim's own words are left.
    words = marked(seen.text, seen.start, seen.end) if seen.text else marked(seen.words, 0, len(seen.words))
    how = "set directly" if seen.direct else "stated " if seen.stated else "implied"
    return Text.assemble((f"  {_minute(seen.at)}  {how}  ", "dim"), words)


def _day(time: datetime) -> str:
    return f"{time:%Y-%m-%d}"


def _minute(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"
