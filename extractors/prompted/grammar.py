"""Which tokens may come next in a reply: the compact form, with only typed spans as values.

Tags and spans are tries of tokens, so a step offers a few dozen tokens and never scans the vocabulary.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple, Protocol

from extractors.prompted import form
from extractors.prompted.prompt import model_text
from extractors.reader import Session

MAX_VALUE_CHARACTERS = 80

_END = "End"
_INTENT_ENDINGS = frozenset({"Mine", "For"})
_REFINEMENTS = frozenset({*form.FIELDS, "Again", *_INTENT_ENDINGS})
_INTENT_TAGS = _REFINEMENTS | {"Product"}
# A value starts a word, also after punctuation ("(red)"), or with a sign that follows a space ("$50").
_STARTS = re.compile(r"(?<![^\W_])[^\W_]|(?<!\S)[^\s,;:!?]")
# It ends a word, or with a sign ('15"', "50%"), but not with a separator.
_ENDS = re.compile(r"[^\W_](?![^\W_])|[^\w\s,.;:!?(\[{/-]")

Clause = tuple[str, str]
"""A tag and its value, which is empty for a bare tag."""


class Vocabulary(Protocol):
    def encode(self, text: str) -> list[int]: ...
    def piece(self, token: int) -> bytes: ...


@dataclass(slots=True)
class _Node:
    children: dict[int, "_Node"] = field(default_factory=dict)
    text: str | None = None
    """The tag or value that may end here."""

    def add(self, tokens: Iterable[int], text: str) -> None:
        node = self
        for token in tokens:
            node = node.children.get(token) or node.children.setdefault(token, _Node())
        node.text = text


class Grammar:
    """The form in one model's tokens."""

    def __init__(
        self, vocabulary: Vocabulary, ends: Iterable[int], keys: Iterable[str] = form.KEYS.values()
    ) -> None:
        self._keys = frozenset(map(form.key_tag, keys))
        self._vocabulary = vocabulary
        self._spellings = [(tag, vocabulary.encode(f" {tag}")) for tag in sorted(form.TAGS | self._keys)]
        self._spellings += [(_END, [token]) for token in ends]
        self._tries: dict[frozenset[str], _Node] = {}
        self.tokens = sorted({token for _, tokens in self._spellings for token in tokens})

    def tags(self, clauses: list[Clause]) -> _Node:
        """The trie of the tags that may follow."""
        allowed = self._keys if clauses and clauses[-1][0] in form.STANCES else _next_tags(clauses)
        if allowed not in self._tries:
            self._tries[allowed] = root = _Node()
            for tag, tokens in self._spellings:
                if tag in allowed:
                    root.add(tokens, tag)
        return self._tries[allowed]

    def values(self, session: Session) -> _Node:
        """The trie of the session's spans."""
        root = _Node()
        for message in dict.fromkeys(model_text(session).splitlines()):
            ends = {match.end() for match in _ENDS.finditer(message)}
            for match in _STARTS.finditer(message):
                for tokens, value in self._spans(message, match.start(), ends):
                    root.add(tokens, value)
        return root

    def _spans(self, message: str, start: int, ends: set[int]) -> Iterator[tuple[list[int], str]]:
        # Tokenised anew from each start: "red" is one token in "(red)" and another after a tag's space.
        text = " " + message[start : start + MAX_VALUE_CHARACTERS]
        tokens = self._vocabulary.encode(text)
        pieces = accumulate(map(self._vocabulary.piece, tokens))
        counts = {written: count for count, written in enumerate(pieces, 1)}
        for length in range(1, len(text)):
            value = text[1 : length + 1]
            if start + length not in ends or not any(map(str.isalnum, value)):
                continue
            typed = f" {value}".encode()
            if typed in counts:
                yield tokens[: counts[typed]], value
                continue
            # The value ends inside a token: in "galaxy s24+, blue", Qwen has one for "+,".
            own = self._vocabulary.encode(f" {value}")
            if b"".join(map(self._vocabulary.piece, own)) != typed:
                return  # The vocabulary lacks a byte, and dropped it.
            yield own, value


class _Place(NamedTuple):
    """A point in the form."""

    clauses: list[Clause]
    tag: str | None
    """The tag whose value is being written; absent while a tag is."""
    node: _Node


class Reply:
    """A reply being written, token by token. Whichever of `options` is taken, it stays in the form."""

    def __init__(self, grammar: Grammar, session: Session) -> None:
        self._grammar = grammar
        self._values = grammar.values(session)
        # Several at once, as a token may both continue a value and start a tag: a lone space can.
        self._places = [_Place([], None, grammar.tags([]))]
        # With no span to copy, the only reply is the empty one.
        self.done = not self._values.children
        self.text = ""
        """The whole reply, once it is done."""

    def options(self) -> list[int]:
        """Never empty before the reply is done."""
        return list({token: None for place in self._places for token in place.node.children})

    def take(self, token: int) -> None:
        places, self._places = self._places, []
        for clauses, tag, parent in places:
            if node := parent.children.get(token):
                self._places.append(_Place(clauses, tag, node))
                if node.text == _END:
                    self.done = True
                    self.text = " ".join(word for clause in clauses for word in clause if word)
                elif node.text is not None:
                    self._places.append(self._after(clauses, tag, node.text))

    def _after(self, clauses: list[Clause], tag: str | None, text: str) -> _Place:
        """Where the reply stands if the tag or value being written ends as `text`."""
        if tag is None and text not in form.BARE_TAGS:
            return _Place(clauses, text, self._values)
        clauses = [*clauses, (tag, text) if tag else (text, "")]
        return _Place(clauses, None, self._grammar.tags(clauses))


def _next_tags(clauses: list[Clause]) -> frozenset[str]:
    last = clauses[-1][0] if clauses else None
    allowed = {_END, *form.TOPICS}
    if last not in form.TOPICS:
        allowed |= {"Person", *form.STANCES}
    if last is None or last in _INTENT_TAGS:
        allowed.add("Product")
    if last == "Again":
        allowed |= _INTENT_ENDINGS
    elif last == "Product" or last in form.FIELDS:
        allowed |= _REFINEMENTS
    return frozenset(allowed - _looping(clauses))


def _looping(clauses: list[Clause]) -> set[str]:
    """Tags that have begun to repeat themselves. Without them, the model goes on to the rest of the form."""
    spent: set[str] = set()
    seen: Counter[tuple[int, str, str, str]] = Counter()
    owner, stance = 0, ""
    for tag, value in clauses:
        if tag in form.STANCES:
            stance = tag
            continue
        if tag in ("Product", "Person"):
            owner += 1
            spent -= {*form.FIELDS, *form.STANCES}
        is_fact = form.key_of(tag) is not None
        key = (owner if is_fact or tag in _REFINEMENTS else 0, stance if is_fact else "", tag, value)
        seen[key] += 1
        # "socks for me, my dad and my son" names one product three times, and is no loop.
        if seen[key] >= (3 if tag == "Product" else 2):
            spent.add(stance if is_fact else tag)
    return spent
