"""Sessions in, verified readings out, with no more model calls than needed."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Sequence

from extractors.listed import with_listed_values
from extractors.prompted.prompt import model_text
from extractors.reader import Reader, Session, Unreadable
from extractors.verifier import verify
from language.vocabulary import BUILT_IN, Vocabulary
from schemas.reading import Reading
from schemas.verified import VerifiedReading


class Extractor:
    """Reads and verifies. Blocking, and for one thread at a time. `cache_size=0` turns the cache off."""

    def __init__(
        self,
        reader: Reader,
        vocabulary: Vocabulary = BUILT_IN,
        *,
        cache_size: int = 10_000,
        cache_seconds: float = 300,
    ) -> None:
        self.reader = reader
        self._vocabulary = vocabulary
        self._cache: OrderedDict[bytes, Reading] = OrderedDict()
        self._cache_size = cache_size
        self._cache_seconds = cache_seconds
        self._lock = threading.Lock()

    def extract(self, sessions: Sequence[Session]) -> list[VerifiedReading | Unreadable]:
        """One result a session, in order. Raises `ModelUnavailable`."""
        digests = [_digest(session) for session in sessions]
        readings: dict[bytes, Reading | Unreadable] = {}
        unread: dict[bytes, Session] = {}
        for digest, session in zip(digests, sessions, strict=True):
            known = self._recall(digest) if _has_words(session) else Reading()
            if known is None:
                unread.setdefault(digest, session)
            else:
                readings[digest] = known
        if unread:
            for digest, result in zip(unread, self.reader.read(list(unread.values())), strict=True):
                readings[digest] = result
                if isinstance(result, Reading) and self._cache_size:
                    self._remember(digest, result)
        # Verified one by one: sessions that read the same may differ in case and spacing, so in spans.
        return [
            reading if isinstance(reading, Unreadable) else self._verified(reading, session)
            for reading, session in zip(map(readings.__getitem__, digests), sessions, strict=True)
        ]

    def _verified(self, reading: Reading, session: Session) -> VerifiedReading:
        reading = with_listed_values(reading, session, self._vocabulary)
        return verify(reading, session, self.reader.name, self._vocabulary)

    def _recall(self, digest: bytes) -> Reading | None:
        with self._lock:
            if digest in self._cache:
                self._cache.move_to_end(digest)
            return self._cache.get(digest)

    def _remember(self, digest: bytes, reading: Reading) -> None:
        with self._lock:
            if not self._cache:
                # Readings hold shoppers' words, which must leave an idle worker too, hence a timer.
                timer = threading.Timer(self._cache_seconds, self._forget)
                timer.daemon = True
                timer.start()
            self._cache[digest] = reading
            if len(self._cache) > self._cache_size:
                self._cache.popitem(last=False)

    def _forget(self) -> None:
        with self._lock:
            self._cache.clear()


def _digest(session: Session) -> bytes:
    return hashlib.sha256(model_text(session).encode()).digest()


def _has_words(session: Session) -> bool:
    return any(character.isalnum() for message in session for character in message)
