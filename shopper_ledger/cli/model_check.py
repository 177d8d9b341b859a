"""The labelled check, for the model that a worker's settings name."""

import asyncio
from functools import partial

import click

from extractors.models import model_file, open_reader
from extractors.reader import ModelUnavailable, Reader
from shopper_ledger.cli.settings import ModelSettings
from shopper_ledger.evaluation import check
from streams.agents.isolation import IsolatedReader, ModelCrashed
from streams.agents.retries import pauses
from streams.telemetry.logs import logger

log = logger(__name__)

WAYS_FORWARD = (
    "Use --model compact, or a stronger model. If `shopper-ledger eval` shows that this one suits your "
    "shoppers, give the worker --no-model-check. `shopper-ledger doctor` runs the check again."
)
TOO_SLOW = "Give it a GPU, or raise --model-timeout."
CRASHED = (
    "-9 usually means too little memory, -4 a llama.cpp that was built for another CPU, and -6 an error "
    "of llama.cpp or CUDA, which is printed above."
)


def run(settings: ModelSettings, reader: Reader, timeout: float) -> check.Score:
    """Score the loaded model beside `compact`, and remember the result. Raises what `IsolatedReader` does."""
    if settings.model == "compact":
        return check.score(reader, None)
    # In a process of its own, which gives all of its memory back.
    compact = partial(open_reader, "compact", threads=settings.threads, progress=False)
    score = check.score(reader, partial(IsolatedReader, compact, timeout))
    check.remember(_identity(settings, reader), score)
    return score


async def admit(settings: ModelSettings, reader: Reader, model_timeout: float) -> None:
    """Return once the model may write ledgers. Raises `click.ClickException` if it may not."""
    if settings.model == "compact":
        return
    score, waits = check.recall(_identity(settings, reader)), pauses(0.5, 15.0)
    while score is None:
        log.info("checking the model", model=reader.name)
        try:
            score = await asyncio.to_thread(run, settings, reader, model_timeout)
        except ModelUnavailable as error:
            # A model server may well come up after its workers.
            log.warning("model failed", cause="unavailable", detail=str(error))
            await asyncio.sleep(next(waits))
        except TimeoutError as error:
            raise click.ClickException(f"The check of {reader.name} got {error}. {TOO_SLOW}") from None
        except ModelCrashed as error:
            raise click.ClickException(f"The check of {reader.name} crashed ({error}). {CRASHED}") from None
    if not score.passed:
        raise click.ClickException(f"{score} That is clearly worse. {WAYS_FORWARD}")
    log.info("model checked", model=score.model, right=score.right, compact=score.compact, of=score.histories)


def _identity(settings: ModelSettings, reader: Reader) -> str:
    """A name covers the prompt and a trained folder's weights, but a GGUF file can be replaced under it."""
    try:
        file = model_file(settings.model or "qwen3", progress=False).stat()
    except ModelUnavailable:  # a server or a folder
        return reader.name
    return f"{reader.name} {file.st_size} {file.st_mtime_ns}"
