"""Finds what a shopper has pasted from a listing."""

import math
from collections.abc import Iterator

from copilot.index import stems
from copilot.index.catalog import Catalog
from copilot.index.spelling import in_talk
from copilot.index.stems import term
from copilot.understanding.roles import CHANGES
from language import negation
from language.negation import NEGATORS

_QUOTATION, _QUOTED = 4, 3
"""A message quotes a listing if it shares so many terms in a row with it, and with so few others."""


def pasted(
    words: list[str],
    runs: list[range],
    wished: list[bool],
    stances: list[str],
    acts: dict[str, float],
    catalog: Catalog,
) -> Iterator[int]:
    """The places of words that are a listing's own, and so wanted, whatever they seem to say."""
    contents = [content for run in runs if (content := [at for at in run if term(words[at])])]
    lines = [[term(words[at]) for at in content] for content in contents]
    quoted = {row for line in lines if len(line) >= _QUOTATION for row in catalog.saying(line).tolist()}
    # Many listings share a line such as "navy blue printed casual shirt". That quotes none of them.
    texts = [catalog.text(row) for row in quoted] if len(quoted) <= _QUOTED else []
    # "Next" turns the page, though a brand has that name.
    is_reply = max(acts[act] for act in ("shrug", "reject", "accept")) > 0.5
    may_change = sum(acts[act] for act in CHANGES) > 0.5
    for content, line in zip(contents, lines, strict=True):
        own = [stances[at] for at in content]
        # In "long sleeves rather than striped", only filler parts the new wish from the old.
        takes_back = any(wished[at] and stances[at] == "old" for at in content)
        if takes_back or (is_reply and len(content) == 1):
            continue
        if set(own) == {"wanted"}:
            # Wanted already, but "no need to change" must not sound like a change of mind.
            if may_change and len(line) > 2 and len(catalog.saying(line)):
                yield from range(content[0], content[-1] + 1)
            continue
        # "Not easy to shrink" goes on with the quotation, if that listing has the "not" too.
        is_quoted = (
            words[content[0]] in NEGATORS
            and len(line) > 1
            and any(stems.phrase(line) in text for text in texts)
        )
        if is_quoted or _is_pasted(words[content[0] : content[-1] + 1], own, catalog):
            yield from range(content[0], content[-1] + 1)


def _is_pasted(words: list[str], stances: list[str], catalog: Catalog) -> bool:
    """Whether words that seem partly talk are a listing's own: "ready for the beach", "no need to iron"."""
    if len(set(stances)) < 2 and "talk" not in stances:
        return False
    content = [word for word in words if term(word)]
    # One listing that boasts "no leather" does not make that a wish. "No need to iron" refuses nothing.
    refuses = len(content) <= 2 or any(term(words[at]) for at in negation.openings(words))
    if content[0] in NEGATORS and refuses and set(stances[1:]) <= {"not"}:
        return False
    terms = stems.terms(content)
    rows = catalog.saying(terms)
    if len(terms) > 2:
        return bool(len(rows))
    return len(catalog.listings(rows).find_line(terms)) / len(catalog) > math.prod(map(in_talk, content))
