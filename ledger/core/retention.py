"""What the clock, the shopper's commands and the shop's policy take out of stored sessions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from language.identifiers import BLOT, blot
from language.identity import spellings
from language.people import labels, months_of
from language.placing import Place, place
from language.vocabulary import Vocabulary
from ledger.core.clock import DEFAULT_PERIODS, GROWTH, MONTH
from ledger.core.controls import Controls
from ledger.core.hiding import disguise
from ledger.core.ids import fact_id, normalized_id
from ledger.core.policy import Policy
from ledger.core.records import Entry, Session, Sighting, Text
from ledger.core.segments import CONTEXT_SILENCE
from ledger.core.sessions import drafts, echoes, split


@dataclass(frozen=True)
class Retention:
    shopper_id: str
    controls: Controls
    policy: Policy
    now: int

    def id_of(self, claim: Sighting) -> str:
        return fact_id(self.shopper_id, claim.person, claim.key, claim.value)

    def ids_reaching(self, key: str, value: str, person: str | None, goods: str | None) -> frozenset[str]:
        """A forget of any of these removes the sighting: its own id, and those of its shorter names."""
        return _ids(self.shopper_id, self.policy.vocabulary, key, value, person, goods)

    def ids_of(self, claim: Sighting) -> frozenset[str]:
        """A thing that was called a second one is not what the shorter name stood for."""
        if claim.standing == "beside":
            return frozenset([self.id_of(claim)])
        return self.ids_reaching(claim.key, claim.value, claim.person, claim.goods)

    def place(self, claim: Sighting) -> Place | None:
        return place(self.policy.vocabulary, claim.key, claim.value, claim.person, claim.goods)

    def consented(self, entry: Entry, claim: Sighting) -> bool:
        # A shorter period must not undo the consents that were given in time under the usual one.
        wait = max(self.policy.periods.prompt, DEFAULT_PERIODS.prompt)
        return self.controls.consented(self.id_of(claim), before=entry.at + wait)

    def expiry(self, entry: Entry, claim: Sighting) -> int:
        waiting = claim.topic is not None and not self.consented(entry, claim)
        periods = self.policy.periods
        return entry.at + (min(periods.prompt, periods.evidence) if waiting else periods.evidence)

    def keeps(self, entry: Entry, claim: Sighting) -> bool:
        if self.expiry(entry, claim) <= self.now or self._unwanted(claim):
            return False
        if _has_identifier(claim.value, claim.person):
            return False
        if claim.person and not self.policy.keep_people:
            return False
        return not (self.controls.forgotten and self._forgotten(entry, claim))

    def _unwanted(self, claim: Sighting) -> bool:
        if claim.topic is None:
            return False
        return self.policy.sensitive == "drop" or self.controls.refused(self.id_of(claim))

    def _forgotten(self, entry: Entry, claim: Sighting) -> bool:
        ids = self.ids_of(claim)
        if claim.person:
            ids |= self.ids_reaching("person", claim.person, claim.person, None)
        return any(self.controls.forgot(id, entry.at) for id in ids)

    def expiries(self, sessions: Iterable[Session], texts: Mapping[str, Text]) -> Iterator[int]:
        """Every time at which the clock alone will change these records."""
        yield from (text.until for text in texts.values())
        for session in sessions:
            for entry in session.entries:
                yield entry.at + self.policy.periods.evidence
                yield from (self.expiry(entry, claim) for claim in entry.claims if claim.topic)
                yield from (at for c in entry.claims if c.person for at in self._growing(entry, c))

    def _growing(self, entry: Entry, claim: Sighting) -> Iterator[int]:
        """When an age next rounds to another month, and each time at which a size may be outgrown."""
        key = self.policy.vocabulary.keys.get(claim.key)
        if key and key.outgrown:
            yield from (entry.at + life for _, life in GROWTH if entry.at + life > self.now)
        if claim.key == "household":
            half = entry.at + MONTH // 2 + 1 - int((months_of(claim.value) or 0) % 1 * MONTH)
            yield half + ((self.now - half) // MONTH + 1) * MONTH

    def enforce(self, session: Session, texts: dict[str, Text]) -> None:
        """Delete from one session all that may no longer be held."""
        for entry in session.entries:
            if (text := texts.get(entry.key)) and not text.screened:
                _blot_identifiers(entry, text)
                text.screened = True
            # Release 0.1.0 stored only the expiry.
            if text and entry.processed and text.read is None:
                text.read = text.until - DEFAULT_PERIODS.text
        self._collapse_and_hide(session, texts)
        for entry in session.entries:
            if entry.key in texts and self._shorten(texts[entry.key]) <= self.now:
                del texts[entry.key]
            # Lost unread, a message may have said whom its neighbours were for, like a hidden one.
            if entry.key not in texts and not entry.processed:
                entry.hidden = True
        disguise(session, texts)
        for run in split(session.entries, CONTEXT_SILENCE):
            self._thin(run, texts, partial=session.partial)
        for entry in session.entries:
            self._expire_unplaced(entry, has_text=entry.key in texts)

    def _shorten(self, text: Text) -> int:
        """A shorter period reaches text that is already held. A longer one does not."""
        text.until = min(text.until, text.arrived + self.policy.periods.unread_text)
        if text.read:
            text.until = min(text.until, text.read + self.policy.periods.text)
        return text.until

    def _expire_unplaced(self, entry: Entry, *, has_text: bool) -> None:
        """Only the reading sets the mark, and any vocabulary clears it.

        So an upgrade, or a process that lacks the shop's file, withholds a claim and does not destroy it.
        """
        for claim in entry.claims:
            claim.unplaced = claim.unplaced and not self.place(claim)
        if not has_text:
            entry.claims = [claim for claim in entry.claims if not claim.unplaced]

    def _collapse_and_hide(self, session: Session, texts: dict[str, Text]) -> None:
        for entry in session.entries:
            entry.hidden = entry.hidden or self.controls.hides_message(session.id, entry.name, entry.at)
        for entry in echoes(session, texts):
            entry.hidden = True
        # Latest first, so that hiding a search hides every keystroke that led to it.
        for draft, final in reversed(list(drafts(session, texts))):
            draft.collapsed, draft.hidden, draft.claims = True, draft.hidden or final.hidden, []
            text = texts[draft.key]
            text.read, text.intents, text.drops = text.read or self.now, [], []

    def _thin(self, run: list[Entry], texts: dict[str, Text], *, partial: bool) -> None:
        # A hide can come before its target, and then no model ever sees the hidden words. So nobody can
        # say which claims they gave context to: only those that need no context are safe.
        veiled = any(entry.hidden or (partial and entry.veiled) for entry in run)
        visible = {None, *(entry.key for entry in run if not entry.hidden)}
        self._blot_unwanted(run, texts)
        blotted = any(BLOT in texts[entry.key].text for entry in run if entry.key in texts)
        for entry in run:
            # No pattern finds "insuli" or half a card number, which were typed on the way.
            if blotted and entry.collapsed:
                texts.pop(entry.key, None)
            if entry.veiled != veiled:
                entry.veiled = veiled
            if not entry.claims and not veiled:
                continue
            entry.claims = [
                claim
                for claim in entry.claims
                # Only a command hides, and a command has the whole session at hand.
                if (partial or claim.via in visible)
                and (claim.standalone or claim.retracted or not veiled)
                and self.keeps(entry, claim)
            ]
            if veiled and (text := texts.get(entry.key)):
                text.intents, text.drops = [], []

    def _blot_unwanted(self, run: list[Entry], texts: dict[str, Text]) -> None:
        """Blots keep the length, so that the spans of harmless facts in the same message still hold."""
        unwanted = {claim.value for entry in run for claim in entry.claims if self._unwanted(claim)}
        if not unwanted:
            return
        phrases = (r"\s+".join(map(re.escape, v.split())) for v in sorted(unwanted, key=len, reverse=True))
        anywhere = re.compile(rf"(?<!\w)(?:{'|'.join(phrases)})(?!\w)", re.IGNORECASE)
        for entry in run:
            if text := texts.get(entry.key):
                spans = [(claim.start, claim.end) for claim in entry.claims if self._unwanted(claim)]
                text.text = blot(
                    text.text, [*spans, *(match.span() for match in anywhere.finditer(text.text))]
                )


@lru_cache(maxsize=4096)
def _has_identifier(value: str, person: str | None) -> bool:
    return BLOT in blot(value) or BLOT in blot(person or "")


@lru_cache(maxsize=4096)
def _ids(
    shopper_id: str, vocabulary: Vocabulary, key: str, value: str, person: str | None, goods: str | None
) -> frozenset[str]:
    people = labels(person) if person else [""]
    if key == "person":
        return frozenset(normalized_id(shopper_id, label, key, label) for label in people)
    names = spellings(vocabulary, key, value, goods)
    return frozenset(normalized_id(shopper_id, label, key, name) for label in people for name in names)


def _blot_identifiers(entry: Entry, text: Text) -> None:
    """Release 0.1.0 stored them. The message is read again, for the "iphone" of "iphone 415 555 0134"."""
    if (blotted := blot(text.text)) != text.text:
        text.text, text.intents, text.drops = blotted, [], []
        entry.claims = [claim for claim in entry.claims if BLOT not in blotted[claim.start : claim.end]]
        entry.read = entry.read and ""
