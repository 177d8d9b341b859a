"""One shopper's messages, readings and commands, and the ledger that follows from them. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime

from language.spelling import normalize
from ledger.core.admission import Outcome, admit, barred
from ledger.core.clock import millis, moment
from ledger.core.controls import Controls
from ledger.core.corrections import entry_of, obstacle
from ledger.core.limits import capped, witnesses
from ledger.core.merge import merge
from ledger.core.policy import DEFAULT_POLICY, Policy
from ledger.core.recording import record_failure, record_reading
from ledger.core.records import DIRECT, Arrival, Entry, Session, Text
from ledger.core.retention import Retention
from ledger.core.segments import Segment, unread_segments
from ledger.core.sessions import group, stored_unblotted
from ledger.core.views import explanation, public_ledger
from schemas.events import Command, Message, SetFact
from schemas.private import Explanation
from schemas.profile import Ledger, Profile, Stats
from schemas.verified import VerifiedReading

Readings = Mapping[str, VerifiedReading | None]
"""Results by segment id. None is a failure that is the segment's own fault."""


class History:
    """`add` and `apply` events, read what is `unread`, `record` the results, and take the `profile`.

    Events need their `at`. Where all events are at hand, as in a file, apply the commands first: a
    message that is refused as paused is gone, even if an earlier `resume` turns up later. In that, a
    `set` is like a message.
    """

    def __init__(self, shopper_id: str, policy: Policy = DEFAULT_POLICY) -> None:
        self.shopper_id = shopper_id
        self.policy = policy
        self.controls = Controls(v=1)
        self.inbox: list[Arrival] = []
        self.sessions: list[Session] = []
        self.texts: dict[str, Text] = {}
        self.last_run: int | None = None
        self.model: str | None = None

    def add(self, message: Message, now: datetime) -> Outcome:
        outcome, arrival = admit(message, self.controls, self.policy, millis(now))
        if arrival:
            self.inbox.append(arrival)
        return outcome

    def apply(self, command: Command, now: datetime) -> None:
        if not isinstance(command, SetFact):
            self.controls = self.controls.after(command, millis(now), self.policy.periods.command)
        elif not obstacle(entry := entry_of(command), self.retention(now)):
            self.sessions.append(Session(v=1, id=DIRECT, entries=[entry]))

    def is_ambiguous(self, command: SetFact, now: datetime) -> bool:
        """Whether its person could be either of two, so that it would count for neither."""
        [claim] = (entry := entry_of(command)).claims
        if not claim.person or claim.topic:
            return False
        self.settle(now)
        sessions = [*self.sessions, Session(v=1, id=DIRECT, entries=[entry])]
        people, label = (
            merge(witnesses(sessions), self.retention(now)).people,
            normalize("person", claim.person),
        )
        return not any(label in person.labels for person in people)

    @property
    def typed(self) -> list[Session]:
        """The sessions of messages."""
        return [session for session in self.sessions if not session.direct]

    def unread(self, now: datetime) -> list[Segment]:
        """What waits for a model, newest session first. Parked segments wait for an operator instead."""
        self.settle(now)
        return self.pending()

    def pending(self) -> list[Segment]:
        """The same, of a history that is settled."""
        return [s for session in reversed(self.sessions) for s in self.waiting(session) if not s.parked]

    def waiting(self, session: Session) -> list[Segment]:
        return list(unread_segments(session, self.texts))

    def record(self, readings: Readings, now: datetime) -> list[Segment]:
        """Take the results that still match their segment, and return those segments.

        One that a new message, a hide or an erase has overtaken is ignored.
        """
        current = [segment for segment in self.unread(now) if segment.id in readings]
        for segment in current:
            if reading := readings[segment.id]:
                record_reading(segment, reading, self.texts, millis(now))
                self.last_run, self.model = millis(now), reading.model
            else:
                record_failure(segment)
        return current

    def reread(self, now: datetime, withdraw: str | None = None) -> None:
        """Have all held text read again. Old claims stand until then, except those of model `withdraw`."""
        self.settle(now)
        for session in self.typed:
            for entry in session.entries:
                entry.claims = [claim for claim in entry.claims if claim.model != withdraw]
                if entry.read is not None and entry.key in self.texts:
                    entry.read = ""
        self.unpark()

    def unpark(self) -> None:
        for session in self.sessions:
            for entry in session.entries:
                entry.tried, entry.failures = None, 0

    def profile(self, now: datetime) -> Profile | None:
        self.settle(now)
        return self.publish(self.ledger(now), *self.counts())

    def explain(self, now: datetime) -> Explanation:
        self.settle(now)
        retention = self.retention(now)
        return explanation(merge(witnesses(self.sessions), retention), retention, self.typed, self.texts)

    def ledger(self, now: datetime, claimed: Iterable[Session] | None = None) -> Ledger:
        """Where only some sessions are at hand, `claimed` are the `witnesses` of all."""
        retention = self.retention(now)
        claimed = witnesses(self.sessions) if claimed is None else claimed
        return public_ledger(capped(merge(claimed, retention)), retention)

    def counts(self) -> tuple[int, int]:
        """Sessions and messages that have been read. A message sent twice with two times counts once."""
        read = [s for s in self.typed if any(e.read is not None and not e.hidden for e in s.entries)]
        return len(read), sum(len({e.id or e.key for e in s.entries if e.processed}) for s in read)

    def publish(self, ledger: Ledger, sessions: int, queries: int) -> Profile | None:
        """None until something is read or set: unread must not look like "no facts"."""
        ledger = ledger.model_copy(update={"sessions": sessions})
        if not sessions and (self.controls.paused or ledger == Ledger()):
            return None
        if self.controls.paused:
            return Profile(shopper_id=self.shopper_id)
        stats = Stats(
            sessions_processed=sessions,
            queries_processed=queries,
            last_run_at=moment(self.last_run) if self.last_run else None,
            model=self.model,
        )
        return Profile(shopper_id=self.shopper_id, stats=stats, ledger=ledger)

    def retention(self, now: datetime) -> Retention:
        return Retention(self.shopper_id, self.controls, self.policy, millis(now))

    def settle(self, now: datetime) -> None:
        """Put new messages into their sessions, and delete all that may no longer be held."""
        retention = self.retention(now)
        entries: dict[str | None, dict[str, Entry]] = defaultdict(dict)
        before: dict[str | None, list[Session]] = defaultdict(list)
        for session in self.sessions:
            entries[session.id].update((entry.key, entry) for entry in session.entries)
            before[session.id].append(session)
        for new in self.inbox:
            known = entries[new.session]
            if new.key not in known and not stored_unblotted(new, known.values(), self.texts):
                known[new.key] = Entry(key=new.key, id=new.id, at=new.at)
                until = new.arrived + self.policy.periods.unread_text
                self.texts[new.key] = Text(text=new.text, arrived=new.arrived, until=until)
        self.inbox, self.sessions = [], []
        horizon = retention.now - self.policy.periods.evidence
        for session_id, by_key in entries.items():
            kept = [e for e in by_key.values() if not barred(self.controls, session_id, e.at, horizon)]
            if session_id == DIRECT:
                # The entry goes with its claim, as its key is a digest of the value.
                kept = [e for e in kept if any(retention.keeps(e, claim) for claim in e.claims)]
            self.sessions += group(session_id, kept, before[session_id])
        self.sessions.sort(key=lambda session: (session.entries[-1].at, session.key))
        keys = {entry.key for session in self.sessions for entry in session.entries}
        self.texts = {key: text for key, text in self.texts.items() if key in keys}
        for session in self.sessions:
            retention.enforce(session, self.texts)
