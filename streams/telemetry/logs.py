"""One JSON object a line, with no shopper's words, whoever logs."""

import logging
import sys
import threading
import traceback
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog

_REPEAT_SECONDS = 10


def logger(name: str) -> structlog.stdlib.BoundLogger:
    """A logger that goes through the standard library, so the program around us decides where it prints."""
    bound: structlog.stdlib.BoundLogger = structlog.wrap_logger(
        logging.getLogger(name),
        processors=[structlog.stdlib.render_to_log_kwargs],
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    return bound


def configure(level: str = "info") -> None:
    """Send all logs, warnings and uncaught exceptions of this process to stderr, scrubbed."""
    handler = logging.StreamHandler()
    handler.addFilter(_scrub_message)
    handler.addFilter(_Repeats())
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.stdlib.ExtraAdder(),
                _scrub_exception,
            ],
            processor=structlog.processors.JSONRenderer(),
        )
    )
    # Libraries stay at WARNING whatever our level is: below it, they log whole records and requests.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("streams").setLevel(level.upper())
    logging.captureWarnings(True)
    log = logger(__name__)
    sys.excepthook = lambda _kind, error, _trace: log.critical("uncaught exception", exc_info=error)
    threading.excepthook = lambda failure: log.error("uncaught exception", exc_info=failure.exc_value)
    sys.unraisablehook = lambda failure: log.warning("ignored exception", exc_info=failure.exc_value)


def frames(error: BaseException) -> list[str]:
    """Where an exception came from. Its message is left out: a KeyError or a Redis error quotes the data."""
    return [
        f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
    ]


class _Repeats(logging.Filter):
    """Lets a library say each thing once in a while. With a broker down, aiokafka logs 150 lines a second."""

    def __init__(self) -> None:
        self._period = 0.0
        self._seen: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("streams"):
            return True
        if (period := record.created // _REPEAT_SECONDS) != self._period:
            self._period, self._seen = period, set()
        new = record.msg not in self._seen
        self._seen.add(record.msg)
        return new


def _scrub_exception(_logger: object, _level: str, entry: MutableMapping[str, Any]) -> dict[str, Any]:
    _, error, _ = entry.pop("exc_info", (None, None, None))
    if error is None:
        return dict(entry)
    return {**entry, "error": type(error).__name__, "traceback": frames(error)}


def _scrub_message(record: logging.LogRecord) -> bool:
    """Keep the first line of a message's template, and only those arguments that cannot be a shopper's."""

    def scrubbed(argument: object) -> object:
        if isinstance(argument, BaseException):
            return type(argument).__name__
        # aiokafka never decodes a record, so its strings are hosts, topics and groups.
        harmless = (int, float, str) if record.name.startswith("aiokafka") else (int, float)
        return argument if isinstance(argument, harmless) else "..."

    template = record.msg if isinstance(record.msg, str) else type(record.msg).__name__
    if record.args and isinstance(record.args, tuple):
        # A %d that was given something else stays as it is: an exception here would reach the caller.
        with suppress(TypeError, ValueError):
            template %= tuple(map(scrubbed, record.args))
    # asyncio and the warnings module hand over finished text, with values after its first few words.
    if record.name in ("asyncio", "py.warnings"):
        template = template.partition("(")[0].partition("Warning: ")[0]
    record.msg, record.args = template.strip().partition("\n")[0], ()
    return True
