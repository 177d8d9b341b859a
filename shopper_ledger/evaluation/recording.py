"""Keeps a model's raw readings, so that one model pass can be judged in several ways."""

from collections.abc import Sequence

from extractors.prompted.form import render_session
from extractors.reader import Reader, Session, Unreadable
from schemas.reading import Reading


class RecordingReader:
    """Asks the model once for each session, and again only where it failed."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self.readings: dict[str, Reading | Unreadable] = {}
        """By the session as the model saw it."""

    @property
    def name(self) -> str:
        return self._reader.name

    @property
    def gpu_layers(self) -> int:
        return self._reader.gpu_layers

    @property
    def tokens(self) -> tuple[int, int]:
        return self._reader.tokens

    def read(self, sessions: Sequence[Session]) -> list[Reading | Unreadable]:
        by_key = {render_session(session): session for session in sessions}
        if new := [key for key in by_key if not isinstance(self.readings.get(key), Reading)]:
            self.readings.update(zip(new, self._reader.read([by_key[key] for key in new]), strict=True))
        return [self.reading_of(session) for session in sessions]

    def reading_of(self, session: Session) -> Reading | Unreadable:
        """Empty for a session that never reached the model, as one without words does not."""
        return self.readings.get(render_session(session), Reading())

    def close(self) -> None:
        self._reader.close()
