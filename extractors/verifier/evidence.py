"""One session under examination: what the rules know of it, and what they have refused."""

from collections.abc import Iterator
from typing import NamedTuple

from extractors.reader import Session
from extractors.verifier.assertion import REASONS, Assertions
from extractors.verifier.clauses import Parse
from extractors.verifier.mentions import Kind, Mention
from extractors.verifier.screen import Screen
from extractors.verifier.sizes import Sizes
from extractors.verifier.subjects import Subjects
from extractors.verifier.text import Text
from language.vocabulary import Vocabulary
from schemas.reading import Intent, Reading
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

    def __init__(self, reading: Reading, session: Session, vocabulary: Vocabulary) -> None:
        labels = [each.person for each in reading.people] + [
            each.person for each in reading.intents if each.person
        ]
        self.parse = Parse(Text(session, vocabulary), labels)
        self.text = self.parse.text
        found = (self.text.find(intent.product) for intent in reading.intents)
        self.products = {self.text.message[words.start] for places in found for words in places}
        """The messages in which the model found a product."""
        self.subjects = Subjects(self.parse, self.products)
        self.assertions = Assertions(self.parse)
        self.sizes = Sizes(self.parse)
        self.screen = Screen(self.text, reading.sensitive)
        self.drops: list[Drop] = []
        self.fitted = {at for intent in reading.intents for at in self._fitted(intent)}
        """The words that, by the model, some other product has to fit."""

    def _fitted(self, intent: Intent) -> Iterator[int]:
        text = self.text
        product = text.find(intent.product) if intent.fits else []
        # The "tv" of "samsung tv" is the device itself.
        if product and not text.has(product[0][-1], "device", "generic", "modifier", "number", "unit"):
            for value in intent.fits:
                yield from (at for words in text.find(value) for at in words if product[0][-1] not in words)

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

    def named(self, label: str, *kinds: Kind) -> list[Named] | Refusal:
        """Rule `recipient`: where a label names someone. Stops "mom jeans" and "brother toner"."""
        verdicts = [self._naming(words, kinds) for words in self.text.find(label)]
        found = [each for each in verdicts if isinstance(each, Named)]
        return found or next((each for each in verdicts if isinstance(each, Refusal)), UNTYPED)

    def _naming(self, words: range, kinds: tuple[Kind, ...]) -> Named | Refusal:
        text = self.text
        if text.is_foreign(words.start):
            return Refusal("language", FOREIGN, words.start)
        mentions = (self.parse.mention_at.get(at) for at in reversed(words))
        mention = next((each for each in mentions if each and each.kind in kinds), None)
        # The label is "sister" of "my vegan sister", but all of "mother in law".
        label = (
            range(max(words.start, mention.words.start), min(words.stop, mention.words.stop))
            if mention
            else words
        )
        if not mention or label.stop in text.within_phrase:
            return Refusal("recipient", "it names nobody that the shopper buys for", words.start)
        stance = self.assertions.stance(mention.words, "person")
        # "I can't find a gift for mom" still has a mom in it, and "if I had a son" no son.
        if stance in ("plain", "ended") or (
            mention.recipient and stance in ("planned", "negation", "supposed")
        ):
            return Named(label, mention)
        return Refusal("asserted", REASONS[stance], words.start)
