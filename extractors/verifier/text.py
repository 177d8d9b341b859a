"""A session as one row of tagged words, in which values can be found again."""

from collections import defaultdict
from functools import cache, cached_property, partial
from itertools import islice

from extractors.reader import Session
from language.detection import Language, language_of
from language.identifiers import BLOT
from language.lexicon import Lexicon, load
from language.negation import scope
from language.tokens import Token, split, tokenize
from language.vocabulary import Vocabulary
from schemas.verified import Span

_EDGE = frozenset({"cue", "stop", "edge"})
_MARKS = {
    **dict.fromkeys(".!?;¿¡…", frozenset({"cue", "stop"})),
    **dict.fromkeys(",:()[]{}<>=-█", frozenset({"cue", "comma"})),
    **dict.fromkeys("\"'", frozenset({"cue", "quote"})),
}
_NUMBER = frozenset({"number"})
_MODIFIER = frozenset({"modifier"})
_IS = frozenset({"cue", "verb", "be", "third"})
# How far a rule looks from a word. It keeps the work linear in a message with no punctuation.
_REACH = 8
_BEFORE_A_NOUN = ("determiner", "adverb", "inside", "modifier", "label", "device", "number", "size")


@cache
def _lexicon(language: Language, vocabulary: Vocabulary) -> Lexicon:
    """Shoppers mix the two languages, so both apply; the message's own decides what "no" or "he" means."""
    lists = (load("people"), vocabulary.things, load("idioms"))
    nouns = Lexicon.tagged((entries, [tag]) for each in lists for tag, entries in each.items()).phrases
    own, other = (_cues(name) for name in sorted(("english", "spanish"), key=lambda name: name != language))
    phrases = {**other, **nouns} | {phrase: nouns.get(phrase, frozenset()) | own[phrase] for phrase in own}
    if language == "spanish":
        phrases["son",] = own["son",]  # "they are", and nobody's child
    return Lexicon(phrases)


@cache
def _topic(name: str, vocabulary: Vocabulary) -> Lexicon:
    key = vocabulary.keys[name]
    return Lexicon.tagged([((name, *key.nouns, *key.goods, *key.vague), [name])])


def _cues(name: str) -> dict[tuple[str, ...], frozenset[str]]:
    # "next" and "favorite" stand inside a noun phrase, where every other cue ends one.
    phrases = Lexicon.of(name).phrases
    return {phrase: tags if "modifier" in tags else tags | {"cue"} for phrase, tags in phrases.items()}


class Text:
    """Words are known by their place. An edge stands between messages and at both ends."""

    def __init__(self, session: Session, vocabulary: Vocabulary) -> None:
        self.session = session
        self.vocabulary = vocabulary
        self.tokens = [Token("", 0, 0, False)]
        self.tags = [_EDGE]
        self.message = [0]
        self.bounds: list[range] = []
        self.languages: list[Language] = []
        self.within_phrase: set[int] = set()
        self._topics: dict[str, bool] = {}
        self._found: dict[str, list[range]] = {}
        for number, message in enumerate(session):
            self._append(number, tokenize(message))
        self.words = [token.word for token in self.tokens]
        # A rule may look past either end, where it finds more edges.
        self.tags += [_EDGE] * _REACH
        self.message_tags = [self.tags_of(bounds) for bounds in self.bounds]
        self._tags = frozenset[str]().union(*self.message_tags)
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for at, word in enumerate(self.words):
            self._places[word].append(at)
            if "cue" in self.tags[at]:
                self.tags[at] = self._in_context(at)

    def _append(self, number: int, tokens: list[Token]) -> None:
        first = len(self.tokens)
        words = [token.word for token in tokens]
        self.languages.append(language_of(words, self.session[number]))
        self.bounds.append(range(first, first + len(tokens)))
        self.tokens += [*tokens, Token("", 0, 0, False)]
        self.message += [number] * (len(tokens) + 1)
        lexicon = _lexicon("spanish" if self.languages[-1] == "spanish" else "english", self.vocabulary)
        for phrase, tags in lexicon.scan(words):
            self.tags += [tags] * len(phrase) if len(phrase) > 1 else [self._word_tags(len(self.tags), tags)]
            self.within_phrase.update(first + at for at in phrase[1:])
        self.tags.append(_EDGE)

    def _word_tags(self, at: int, listed: frozenset[str]) -> frozenset[str]:
        before, token, after = self.tokens[at - 1 : at + 2]
        if token.word[:1].isdigit():
            return _NUMBER
        in_a_code = (token.glued and before.word.isdigit()) or (after.glued and after.word.isdigit())
        prefix = token.word == "i" and self.session[self.message[at]].startswith("-", token.end)
        if (in_a_code or prefix) and "cue" in listed:
            return frozenset()  # No article in "galaxy a15", and no shopper in "roomba i7" or "i-blason".
        return listed or _MARKS.get(token.word[:1], listed)

    def _in_context(self, at: int) -> frozenset[str]:
        """No wish in "my almost 4 year old", and no full stop in "a 70 lb. boxer"."""
        tags = self.tags[at]
        if "roughly" in tags and self.has(at + 1, "number", "age"):
            return _MODIFIER
        if self.words[at] == "." and self.has(at - 1, "unit") and not self.has(at + 1, "cue"):
            return _MODIFIER
        return _IS if "genitive" in tags and self._is_short_for_is(at) else tags

    def _is_short_for_is(self, at: int) -> bool:
        """True of "she's vegan", "my son's a 4" and "my hair's thick", but not of "my son's ipad"."""
        if self.has(at - 1, "gender"):
            return False  # "I'm a men's 11"
        described = self.after(at + 1, "number", "diet", "skin_type", "hair_type")
        return (
            self.has(at - 1, "nominative", "relative", "adverb")
            or self.has(at + 1, "article", "negation", "adverb", "have", "inside", "link", "planned")
            or (described > at + 1 and self.has(described, "stop", "comma", "but", "break"))
        )

    def has(self, at: int, *tags: str) -> bool:
        """Whether the word here has any of these tags."""
        return not self.tags[at].isdisjoint(tags)

    def tags_of(self, words: range) -> frozenset[str]:
        """The tags of all these words."""
        return frozenset[str]().union(*self.tags[words.start : words.stop])

    def anywhere(self, *tags: str) -> bool:
        """Whether the session has any of these tags."""
        return not self._tags.isdisjoint(tags)

    def around(self, at: int, *tags: str) -> bool:
        """Whether the message that holds this word has any of these tags."""
        return not self.message_tags[self.message[at]].isdisjoint(tags)

    def before(self, at: int, *skipped: str) -> int:
        """The nearest earlier word that has none of these tags."""
        limit = max(at - _REACH, 0)
        at -= 1
        while at > limit and not self.tags[at].isdisjoint(skipped):
            at -= 1
        return at

    def after(self, at: int, *skipped: str) -> int:
        """The first word from here on that has none of these tags."""
        limit = min(at + _REACH, len(self.words) - 1)
        while at < limit and not self.tags[at].isdisjoint(skipped):
            at += 1
        return at

    @cached_property
    def denied(self) -> dict[int, frozenset[str]]:
        """The words in the scope of "no", "not" or "without", each with the tags of that cue."""
        denied: dict[int, frozenset[str]] = {}
        for cue, tags in enumerate(self.tags if self.anywhere("without", "negation") else ()):
            if self.has(cue, "without", "negation") and cue + 1 not in self.within_phrase:
                first, *others = islice(scope(self.words, cue, partial(self._is_link, tags)), _REACH)
                denied |= dict.fromkeys([*range(cue + 1, first + 1), *others], tags)
        return denied

    def _is_link(self, cue: frozenset[str], at: int) -> bool:
        listing = self.has(at, "and") and self.has(at - 1, "color", "label", "device")
        verb = "negation" in cue and self.has(at, "have", "be", "eat", "for")
        return listing or verb or self.has(at, *_BEFORE_A_NOUN)

    def speaks_of(self, key: str) -> bool:
        """Whether the session has one of a key's nouns or goods."""
        if key not in self._topics:
            self._topics[key] = any(tags for _, tags in _topic(key, self.vocabulary).scan(self.words))
        return self._topics[key]

    def is_foreign(self, at: int) -> bool:
        """Whether this word's message is in a language with no cues."""
        return self.languages[self.message[at]] == "other"

    def find(self, value: str) -> list[range]:
        """Rule `typed`: a value's places on word boundaries. "men" is not in "women", nor "xl" in "2xl"."""
        if value not in self._found:
            wanted = list(split(value.strip(f"{BLOT} ")))
            starts = self._places[wanted[0]] if any(word[:1].isalnum() for word in wanted) else []
            self._found[value] = [
                range(start, start + len(wanted))
                for start in starts
                if self.words[start : start + len(wanted)] == wanted
                and self.is_boundary(start)
                and self.is_boundary(start + len(wanted))
            ]
        return self._found[value]

    def is_boundary(self, at: int) -> bool:
        """Whether a word starts here. "size11" is two words typed without their space."""
        return not self.tokens[at].glued or self.has(at - 1, "size")

    def trim(self, words: range, *tags: str) -> range:
        """These words without those at either end that have one of the tags: "size 9" gives "9"."""
        start, stop = words.start, words.stop
        while stop - start > 1 and self.has(start, *tags) and self.is_boundary(start + 1):
            start += 1
        while stop - start > 1 and self.has(stop - 1, *tags) and self.is_boundary(stop - 1):
            stop -= 1
        return range(start, stop)

    def span(self, words: range) -> Span:
        """These words as they were typed."""
        message, start, end = self.message[words[0]], self.tokens[words[0]].start, self.tokens[words[-1]].end
        value = " ".join(self.session[message][start:end].lower().split())
        return Span(value=value, message=message, start=start, end=end)
