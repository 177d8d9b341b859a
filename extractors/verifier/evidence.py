"""One session under examination: what the rules know of it, and what they have refused."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from extractors.reader import Session
from extractors.verifier import forgetting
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
    """Shared by the checks of one session. Most searches have no fact, and are never parsed."""

    def __init__(self, reading: Reading, session: Session, vocabulary: Vocabulary) -> None:
        self._reading = reading
        self.text = Text(session, vocabulary)
        self.screen = Screen(self.text, reading.sensitive)
        self.drops: dict[object, Drop] = {}
        self.details: dict[tuple[str, str], list[range]] = {}
        """The places that bear out each detail of an intent, which many intents may share."""

    @cached_property
    def parse(self) -> Parse:
        labels = [each.person for each in self._reading.intents]
        labels += [each.person for each in self._reading.people]
        return Parse(self.text, dict.fromkeys(filter(None, labels)))

    @cached_property
    def forgetting(self) -> set[int]:
        return forgetting.scope(self.text)

    @cached_property
    def products(self) -> set[int]:
        """The messages in which the model found a product."""
        found = (self.text.find(intent.product) for intent in self._reading.intents)
        return {self.text.message[words.start] for places in found for words in places}

    @cached_property
    def subjects(self) -> Subjects:
        return Subjects(self.parse, self.products)

    @cached_property
    def assertions(self) -> Assertions:
        return Assertions(self.parse)

    @cached_property
    def sizes(self) -> Sizes:
        return Sizes(self.parse)

    @cached_property
    def first_person(self) -> list[int]:
        """The words by which the shopper asks for themselves. Stops "my niece" and "my budget is 50"."""
        text, others = self.text, {each.lead for each in self.parse.mentions if each.kind == "person"}
        return [
            at
            for at in range(len(text.words))
            if text.has(at, "self", "first", "own")
            and at not in others
            and (text.has(at - 1, "for", "fitting") or not text.has(at + 1, "ordinary", "think"))
        ]

    @cached_property
    def fitted(self) -> set[int]:
        """The words that, by the model, some other product has to fit."""
        return {at for intent in self._reading.intents for at in self._fitted(intent)}

    def _fitted(self, intent: Intent) -> Iterator[int]:
        text = self.text
        product = text.find(intent.product) if intent.fits else []
        # The "tv" of "samsung tv" is the device itself.
        if product and not text.has(product[0][-1], "device", "generic", "modifier", "number", "unit"):
            for value in intent.fits:
                yield from (at for words in text.find(value) for at in words if product[0][-1] not in words)

    def refuse(self, key: str, value: str, refusal: Refusal, *, weakened: bool = False) -> None:
        """Record that a value was dropped or weakened."""
        shown, message = (
            self.screen.shown(value),
            None if refusal.at is None else self.text.message[refusal.at],
        )
        self.drops[key, shown, refusal.reason, message, weakened] = Drop(
            rule=refusal.rule, key=key, value=shown, reason=refusal.reason, message=message, weakened=weakened
        )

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
        # These tell two of one relationship apart: "my 3 year old daughter", "my other son".
        if text.has(mention.words.start, "age") and label.start > mention.words.start:
            label = range(mention.words.start, label.stop)
        elif text.words[label.start - 1] == "other" and len(mention.words) == 1:
            label = range(label.start - 1, label.stop)
        # One person, though a reader may give each half. "Called" may be a phone call.
        if any(text.words[at] == "named" for at in mention.words):
            label = mention.words
        stance = self.assertions.stance(mention.words, "person")
        # "I can't find a gift for mom" still has a mom in it, and "if I had a son" no son.
        if stance in ("plain", "ended") or (
            mention.recipient and stance in ("planned", "negation", "supposed")
        ):
            return Named(label, mention)
        return Refusal("asserted", REASONS[stance], words.start)
