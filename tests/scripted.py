"""A reader whose replies the test supplies, to inject a fault or to isolate a stage."""

from extractors.prompted.form import parse
from extractors.reader import Unreadable
from schemas.reading import Reading


class ScriptedReader:
    """Replies in the compact form, by whole session (a tuple) or else message by message.

    A reply may be an exception: `Unreadable` is returned for that session, and any other is raised.
    """

    name = "scripted"
    gpu_layers = 0
    tokens = (0, 0)

    def __init__(self, replies=None):
        self.replies = replies or {}
        self.sessions = []

    def read(self, sessions):
        self.sessions += [tuple(session) for session in sessions]
        return [self._read(tuple(session)) for session in sessions]

    def _read(self, session):
        parts = [session] if session in self.replies else session
        replies = [self.replies.get(part, "") for part in parts]
        for reply in replies:
            if isinstance(reply, Unreadable):
                return reply
            if isinstance(reply, Exception):
                raise reply
        readings = [parse(reply) for reply in replies]
        return Reading(**{f: [x for r in readings for x in getattr(r, f)] for f in Reading.model_fields})

    def close(self):
        pass
