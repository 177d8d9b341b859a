"""A description's HTML as lines of text."""

import html
import re
from html.parser import HTMLParser

_BLOCKS = frozenset(
    {"article", "blockquote", "br", "dd", "div", "dt", "hr", "li", "ol", "p", "section", "table", "tr", "ul"}
    | {f"h{level}" for level in range(1, 7)}
)
_UNSEEN = ("script", "style")
_ENTITY = re.compile(r"&#?\w+;")
# The parser would drop CDATA, and raises on other marked sections that it does not know.
_MARKED = re.compile(r"<!\[CDATA\[|\]\]>|(?<=<!)\[")


def plain(text: str) -> str:
    """One line that is no HTML, though feeds often escape it as if it were."""
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())


def lines(description: str) -> list[str]:
    parser = _Text()
    parser.feed(_MARKED.sub("", description))
    parser.close()
    blocks = ["".join(block) for block in parser.blocks]
    # Without blocks it is plain text, whose own line breaks count.
    return list(filter(None, map(plain, blocks if len(blocks) > 1 else blocks[0].splitlines())))


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[list[str]] = [[]]
        self._unseen = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._unseen = tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._unseen = False
        if tag in _BLOCKS:
            self.blocks.append([])
        elif tag in ("td", "th", "img"):
            self.blocks[-1].append(" ")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self.blocks[-1].append(data)
