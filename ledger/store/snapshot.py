"""A shopper's records loaded from Redis, and the commit that saves what has changed in them.

A turn loads only the pages that it touches, so neither a year of history nor an endless session slows the
next message. Whatever it cannot settle within them, it raises `Narrow` for.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import count
from secrets import token_hex
from typing import Self

from ledger.core import visits
from ledger.core.clock import DAY, MINUTE, millis
from ledger.core.controls import Controls
from ledger.core.history import History
from ledger.core.limits import witnesses
from ledger.core.policy import Policy
from ledger.core.records import Arrival, Session, Text
from ledger.store import guests, pages
from ledger.store.backlog import Standing
from ledger.store.excerpt import Excerpt, spans
from ledger.store.keys import ShopperKeys
from ledger.store.link import Link
from ledger.store.pages import WITNESSES, Head, Listing, Mark, Page, Texts
from ledger.store.script import Call, Script
from schemas.profile import Profile

MARKS_LOADED = 16

Write = Sequence[str | bytes]

_LOAD, _COMMIT = Script("load"), Script("commit")
# A sweep loads all. A robot's texts expire all the time, so a long history waits a little for its next one.
_SWEEP_REST, _LONGEST_SWEEP_REST = 100, 30 * MINUTE


class Narrow(Exception):
    """Load again, with a longer reach."""


class Overtaken(Exception):
    """Another commit or a command came first, and nothing was written. Load again."""


class Snapshot:
    def __init__(self, link: Link, keys: ShopperKeys, shopper_id: str, policy: Policy) -> None:
        self.history = History(shopper_id, policy)
        self._link = link
        self._keys = keys
        self._head = Head(v=2, revision="")
        self._controls = self.history.controls
        self._seen: list[bytes] = []
        self._inbox: list[str] = []
        self._pages: dict[str, bytes] = {}
        self._texts: dict[str, bytes] = {}
        self._excerpt: Excerpt | None = None
        self._other_texts: dict[str, Text] = {}
        self._counts = (0, 0)

    async def load(self, reach: int | None) -> Self:
        """What is new or unread, with `reach` messages around it; with None, everything."""
        history = self.history
        inbox = await self._fetch(["*"] if reach is None else [])
        head, controls, _ = self._seen
        self._head = Head.model_validate_json(head) if head else self._head
        if reach is not None and self._head.v == 1:
            return await self.load(None)
        history.controls = Controls.model_validate_json(controls) if controls else history.controls
        self._controls = history.controls
        history.inbox = [Arrival.model_validate_json(arrival) for arrival in inbox]
        history.last_run, history.model = self._head.last_run, self._head.model
        self._inbox = [arrival.key for arrival in history.inbox]
        if reach is None or not head:
            history.sessions = self._parse()
        else:
            await self._load_excerpt(reach)
        self._counts = history.counts()
        return self

    async def _load_excerpt(self, reach: int) -> None:
        history, head, seen = self.history, self._head, self._seen[0]
        marks = head.waiting[-MARKS_LOADED:]
        wanted = spans([*((m.lane, m.at) for m in marks), *((a.session or "", a.at) for a in history.inbox)])
        names = {
            head.pages[number].name
            for lane, (first, last) in wanted.items()
            for number in pages.around(head.pages, (lane, first), (lane, last), reach)
        }
        controls = self._seen[1]
        await self._fetch([WITNESSES, *names])
        if self._seen[:2] != [seen, controls]:
            raise Overtaken
        self._excerpt = excerpt = Excerpt(self._parse(), wanted, reach)
        if not all(map(excerpt.covers, marks)):
            raise Narrow
        history.sessions, texts = excerpt.taken, history.texts
        own = (entry.key for session in excerpt.taken for entry in session.entries)
        history.texts, self._other_texts = {key: texts.pop(key) for key in own if key in texts}, texts

    async def _fetch(self, names: list[str]) -> list[bytes]:
        [(values, inbox, *hashes)] = await self._link.run(_LOAD, [Call(self._keys, names)])
        self._seen = [value or b"" for value in values]
        self._pages, self._texts = (
            {name.decode(): pages.unpacked(value) for name, value in zip(flat[::2], flat[1::2], strict=True)}
            for flat in hashes
        )
        return list(inbox)

    def _parse(self) -> list[Session]:
        for texts in filter(None, self._texts.values()):
            self.history.texts.update(Texts.model_validate_json(texts).texts)
        stored = (page for name, page in self._pages.items() if name != WITNESSES)
        return pages.joined(session for page in stored for session in pages.sessions_in(page))

    def settle(self, now: datetime) -> None:
        """Settle the history, and make sure that the excerpt was enough for that."""
        history, retention = self.history, self.history.retention(now)
        partial = (entry for session in history.sessions if session.partial for entry in session.entries)
        # A declined word is blotted out of the whole conversation.
        if any(claim.topic and not retention.keeps(e, claim) for e in partial for claim in e.claims):
            raise Narrow
        history.settle(now)
        if self._excerpt and not self._excerpt.contains(history.sessions):
            raise Narrow

    async def commit(self, now: datetime, *, exclusive: bool) -> Standing:
        """With `exclusive`, a message that was stored since the load overtakes it too."""
        await self._disown_guests_visits(now)
        self.settle(now)
        history, excerpt, own = self.history, self._excerpt, self._keys
        head = self._next_head()
        writes: list[Write] = [["HDEL", own.inbox, key] for key in self._inbox]
        if head.until:
            writes += self._page_writes(head)
            writes += self._profile_writes(head, now)
            writes += [["SET", own.head, head.stored()]]
            writes += [["PEXPIREAT", key, str(head.until)] for key in (own.head, own.profile, own.sessions)]
        else:
            writes.append(["DEL", *(key for key in own.erasable if key != own.inbox)])
        writes += self._control_writes(head, now)
        expected = [*self._seen[:2], len(self._inbox) if exclusive else ""]
        flat = [part for write in writes for part in (len(write), *write)]
        [arrived] = await self._link.run(_COMMIT, [Call(own, [*expected, *flat])], durable=True)
        if arrived < 0:
            raise Overtaken
        sweep = min(history.retention(now).expiries(history.sessions, history.texts), default=None)
        rest = min(sum(page.messages for page in head.pages) * _SWEEP_REST, _LONGEST_SWEEP_REST)
        return Standing(
            unread=list({mark.session for mark in head.waiting}),
            parked=list({mark.session for mark in head.parked}),
            held=bool(head.until),
            arrived=arrived > 0,
            sweep=sweep and max(sweep, millis(now) + rest),
            whole=excerpt is None,
            edition=head.edition,
            changed=head.edition != self._head.edition if head.until else bool(self._seen[2]),
        )

    async def _disown_guests_visits(self, now: datetime) -> None:
        """Recent sessions are asked about again, as a guest's message may come late from its partition."""
        history = self.history
        at_hand = [(s, e) for s in history.sessions for e in s.entries if e.claims and e.key in history.texts]
        own = {entry.key for session in history.sessions for entry in session.entries}
        since = millis(now) - DAY
        recent = [
            (session, entry)
            for session in (self._witnesses if self._excerpt and at_hand else ())
            for entry in session.entries
            if entry.at > since and entry.key not in own
        ]
        asked = {visit for pair in (*at_hand, *recent) for visit in visits.in_question(*pair)}
        found = await guests.among(self._link, asked)
        if any(visit in found for pair in recent for visit in visits.in_question(*pair)):
            raise Narrow
        visits.disown(history.sessions if found else (), found)

    @cached_property
    def _witnesses(self) -> list[Session]:
        return pages.sessions_in(self._pages[WITNESSES])

    def _next_head(self) -> Head:
        history, excerpt = self.history, self._excerpt
        base, loaded = (self._head, self._counts) if excerpt else (Head(v=2, revision=""), (0, 0))
        waiting, parked = (
            {mark for mark in marks if excerpt and not excerpt.covers(mark)}
            for marks in (base.waiting, base.parked)
        )
        for session in history.sessions:
            for segment in history.waiting(session):
                mark = Mark(segment.body[0].at, session.id or "", session.key)
                (parked if segment.parked else waiting).add(mark)
        sessions, queries = history.counts()
        life = history.policy.periods.evidence
        return Head(
            v=2,
            revision=token_hex(8),
            edition=self._head.edition,
            sessions=base.sessions - loaded[0] + sessions,
            queries=base.queries - loaded[1] + queries,
            until=max([base.until, *(s.entries[-1].at + life for s in history.sessions)]),
            last_run=history.last_run,
            model=history.model,
            pages=base.pages,
            waiting=sorted(waiting),
            parked=sorted(parked),
        )

    def _page_writes(self, head: Head) -> Iterator[Write]:
        """Also brings the head's list of pages up to date."""
        history, own, listed = self.history, self._keys, head.pages
        if self._head.v == 1:
            yield ["DEL", own.gaps, own.claimed]
        sessions = pages.joined([*history.sessions, *(self._excerpt.rest if self._excerpt else ())])
        texts = self._other_texts | history.texts
        head.pages = [page for page in listed if page.name not in self._pages]
        taken = {page.name for page in head.pages}
        names = (name for name in map(str, count()) if name not in taken)
        new_pages, new_texts = {}, {}
        for stretches, name in zip(pages.paginated(sessions, listed), names, strict=False):
            keys = [entry.key for stretch in stretches for entry in stretch.entries]
            head.pages.append(Listing(pages.position(stretches[0]), len(keys), name))
            new_pages[name] = Page(v=2, sessions=stretches).stored()
            if held := {key: texts[key] for key in keys if key in texts}:
                new_texts[name] = Texts(v=1, texts=held).stored()
        head.pages.sort()
        yield from _hash_writes(own.sessions, self._pages, new_pages)
        yield from _hash_writes(own.texts, self._texts, new_texts)
        if history.texts:
            expire = ["PEXPIREAT", own.texts, str(max(text.until for text in history.texts.values()))]
            # Pages that were not loaded may hold text for longer, so then the expiry only grows.
            yield from [[*expire, "NX"], [*expire, "GT"]] if self._excerpt else [expire]

    def _profile_writes(self, head: Head, now: datetime) -> Iterator[Write]:
        """Also gives the head a new edition, if the profile is another."""
        history, own, old = self.history, self._keys, self._seen[2]
        claimed: list[Session] | None = witnesses(history.sessions)
        if self._excerpt and old and not claimed and not self._excerpt.had_claims:
            ledger = Profile.model_validate_json(old).ledger
        else:
            if self._excerpt:
                claimed = self._excerpt.witnesses(self._witnesses, history.sessions)
            if claimed is None:
                raise Narrow
            ledger = history.ledger(now, claimed)
            yield ["HSET", own.sessions, WITNESSES, pages.packed(Page(v=2, sessions=claimed).stored())]
        profile = history.publish(ledger, head.sessions, head.queries)
        new = profile.model_dump_json().encode() if profile else b""
        if new != old:
            head.edition = token_hex(4)
        yield ["SET", own.profile, new] if new else ["DEL", own.profile]

    def _control_writes(self, head: Head, now: datetime) -> Iterator[Write]:
        controls = self.history.controls
        if controls is not self._controls and controls.epoch != self._controls.epoch:
            yield ["DEL", self._keys.conversations]
        if controls.last_stamp:
            yield ["SET", self._keys.controls, controls.stored()]
            if not controls.paused:
                # In a replay, a `resume` of long ago must wait for its pause, which would else never end.
                life = self.history.policy.periods.command
                until = max(controls.last_stamp + life, head.until + DAY, millis(now) + DAY)
                yield ["PEXPIREAT", self._keys.controls, str(until)]


def _hash_writes(key: str, old: dict[str, bytes], new: dict[str, str]) -> Iterator[Write]:
    yield from (["HDEL", key, name] for name in old.keys() - new.keys() - {WITNESSES})
    for name, stored in new.items():
        if stored.encode() != old.get(name):
            yield ["HSET", key, name, pages.packed(stored)]
