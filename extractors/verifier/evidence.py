"""One session under examination: what the rules know of it, and what they have refused."""

from typing import NamedTuple

from extractors.reader import Session
from extractors.verifier.assertion import REASONS, Assertions
from extractors.verifier.clauses import Parse
from extractors.verifier.mentions import Mention
from extractors.verifier.screen import Screen
from extractors.verifier.sizes import Sizes
from extractors.verifier.subjects import Subjects
from schemas.reading import Reading
from schemas.verified import Drop, Rule


class Refusal(NamedTuple):
    """Why a value fails. The reason is fixed text, so it can hold nothing that was typed."""

    rule: Rule
    reason: str
    at: int | None = None


class Named(NamedTuple):
    """A person's label where it stands for them."""

    words: range
    mention: Mention


UNTYPED = Refusal("typed", "it was not typed")
FOREIGN = "the message is in neither English nor Spanish"


class Evidence:
    """Built once a session, and shared by the checks of facts and of intents."""

    def __init__(self, reading: Reading, session: Session) -> None:
        labels = [each.person for each in reading.people] + [
            each.person for each in reading.intents if each.person
        ]
        self.parse = Parse(session, labels)
        self.text = self.parse.text
        self.subjects = Subjects(self.parse)
        self.assertions = Assertions(self.parse)
        self.sizes = Sizes(self.parse)
        self.screen = Screen(self.text, reading.sensitive)
        self.drops: list[Drop] = []

    def refuse(self, key: str, value: str, refusal: Refusal, *, weakened: bool = False) -> None:
        """Record that a value was dropped or weakened."""
        drop = Drop(
            rule=refusal.rule,
            key=key,
            value=self.screen.shown(value),
            reason=refusal.reason,
            message=None if refusal.at is None else self.text.message[refusal.at],
            weakened=weakened,
        )
        if drop not in self.drops:
            self.drops.append(drop)

    def named(self, label: str, *kinds: str) -> list[Named] | Refusal:
        """Rule `recipient`: where a label names someone. Stops "mom jeans" and "brother toner"."""
        text, found, refusal = self.text, [], UNTYPED
        for words in text.find(label):
            mentions = (self.parse.mention_at.get(at) for at in reversed(words))
            mention = next((each for each in mentions if each and each.kind in kinds), None)
            if text.is_foreign(words.start):
                refusal = Refusal("language", FOREIGN, words.start)
            elif not mention or not (core := self._label(words, mention)):
                refusal = Refusal("recipient", "it names nobody that the shopper buys for", words.start)
            elif (stance := self.assertions.stance(mention.words, "person")) not in (
                "plain",
                "ended",
            ) and not (mention.recipient and stance in ("planned", "negation")):
                refusal = Refusal("asserted", REASONS[stance], words.start)
            else:
                found.append(Named(core, mention))
        return found or refusal

    def _label(self, words: range, mention: Mention) -> range:
        """The part of a label that names the person: "sister" of "my vegan sister", all of "mother in law"."""
        start, stop = max(words.start, mention.words.start), min(words.stop, mention.words.stop)
        cut = start in self.text.within_phrase or stop in self.text.within_phrase
        return (
            range(0)
            if cut and not self.text.has(stop - 1, "relation") or cut and stop in self.text.within_phrase
            else range(start, stop)
        )
