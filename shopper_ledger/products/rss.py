"""The items of a Google Merchant feed in RSS or Atom, one at a time, however its lines are broken."""

from collections.abc import Iterator
from xml.parsers import expat

from shopper_ledger.feeds.files import MAX_LINE, TextFile
from shopper_ledger.feeds.paths import folded
from shopper_ledger.products.rows import BadRow, Row

_GOOGLE = "://base.google.com/ns/1.0"
_DEEPEST = 100
_TOO_LARGE = f"has an item or a tag of more than {MAX_LINE:,} characters."


def items(file: TextFile) -> Iterator[Row]:
    feed = _Feed()
    for chunk in file.chunks():
        yield from feed.read(chunk)
    yield from feed.read(b"")


class _Feed:
    def __init__(self) -> None:
        self._parser = parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._doctype
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text
        self._bytes = self._size = self._line = 0
        self._path: list[tuple[str, str]] = []
        """The open elements, each as its namespace and name."""
        self._item_depth = 0
        self._parts: list[str] = []
        self._standard: dict[str, list[str]] = {}
        self._googles: dict[str, list[str]] = {}
        self._ready: list[Row] = []

    def read(self, chunk: bytes) -> list[Row]:
        """The items that end in this chunk. An empty one ends the feed."""
        try:
            self._parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            advice = "Write & as &amp; and < as &lt;, or put the text in CDATA."
            cause = f"is not valid XML at column {error.offset + 1}: {expat.ErrorString(error.code)}."
            raise BadRow(error.lineno, f"{cause} {advice if chunk else 'It is cut short.'}") from None
        except (LookupError, ValueError):
            raise BadRow(1, "declares an encoding that we cannot read. Save it as UTF-8.") from None
        self._bytes += len(chunk)
        # The parser holds a tag or a comment until it ends.
        if self._bytes - self._parser.CurrentByteIndex > MAX_LINE:
            raise self._refusal(_TOO_LARGE)
        ready, self._ready = self._ready, []
        return ready

    def _refusal(self, cause: str) -> BadRow:
        return BadRow(self._parser.CurrentLineNumber, cause)

    def _doctype(self, *_: object) -> None:
        # Only a DOCTYPE can declare entities, which may name other files or grow without bound.
        raise self._refusal(
            "has a DOCTYPE, which no product feed needs. Is it a web page? If not, remove it."
        )

    def _start(self, tag: str, _: object) -> None:
        space, _, name = tag.rpartition(" ")
        if not self._path and name not in ("rss", "feed", "RDF"):
            raise self._refusal(f"is XML that starts with <{name[:40]}>, and no RSS or Atom feed.")
        self._path.append((space, name))
        if len(self._path) > _DEEPEST:
            raise self._refusal(f"has elements more than {_DEEPEST} deep.")
        if not self._item_depth and name in ("item", "entry"):
            self._item_depth, self._line, self._size = len(self._path), self._parser.CurrentLineNumber, 0
            self._standard, self._googles = {}, {}
        elif len(self._path) == self._item_depth + 1:
            self._parts = []
        elif not space.endswith(_GOOGLE):
            # A description may be XHTML.
            self._text(f"<{name}>")

    def _text(self, text: str) -> None:
        if self._item_depth and len(self._path) > self._item_depth and self._path[-1][1] != "section_name":
            self._grow(len(text))
            self._parts.append(text)

    def _end(self, _: str) -> None:
        space, name = self._path[-1]
        below_item = len(self._path) - self._item_depth if self._item_depth else -1
        if below_item == 0:
            # Atom's own id may be a URL, and `g:id` then the shop's.
            self._ready.append(Row(self._line, self._standard | self._googles))
            self._item_depth = 0
        elif below_item == 1 and (text := "".join(self._parts).strip()):
            if space.endswith(_GOOGLE):
                self._googles.setdefault(folded(name), []).append(text)
            elif space == self._path[-2][0]:
                self._standard.setdefault(folded(name), []).append(text)
        elif below_item > 1:
            self._text(": " if name == "attribute_name" else "" if space.endswith(_GOOGLE) else f"</{name}>")
        self._path.pop()

    def _grow(self, characters: int) -> None:
        self._size += characters + 1
        if self._size > MAX_LINE:
            raise BadRow(self._line, _TOO_LARGE)
