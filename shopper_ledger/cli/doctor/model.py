"""Whether the worker's model loads and reads, and where it runs."""

from contextlib import closing
from functools import partial

from extractors.extractor import Extractor
from extractors.reader import ModelUnavailable, Reader, Unreadable
from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked, warning
from shopper_ledger.cli.settings import ModelSettings
from shopper_ledger.terminal import count
from streams.agents.isolation import IsolatedReader, ModelCrashed

_SEARCH = "sleeve for my Kindle"
_SCORE = "Score it with `shopper-ledger eval`, or choose another --model."


def check_model(settings: ModelSettings, timeout: float) -> list[Finding]:
    """In a child process, as in a worker: a build for the wrong CPU dies there, and we can say so."""
    with closing(IsolatedReader(partial(settings.open, "qwen3", announce=False), timeout)) as reader:
        try:
            reader.load()
        except ModelUnavailable as error:
            return [
                failed("model", "It does not load.", mend_for(error)),
                unchecked("gpu offload", "There is no model to ask."),
            ]
        return [judge_reading(reader), judge_offload(settings.model, reader)]


def judge_reading(reader: Reader) -> Finding:
    try:
        [reading] = Extractor(reader).extract([[_SEARCH]])
    except ModelUnavailable as error:
        return failed("model", f"{reader.name} does not answer.", mend_for(error))
    except TimeoutError as error:
        return failed("model", f"{reader.name} gave {error}.", "Give it a GPU, or raise --model-timeout.")
    except ModelCrashed as error:
        return failed(
            "model",
            f"{reader.name} crashed ({error}).",
            "-9 usually means too little memory, and -4 a llama.cpp that was built for another CPU.",
        )
    if isinstance(reading, Unreadable):
        return failed("model", f'{reader.name} cannot read "{_SEARCH}": {reading}.', _SCORE)
    if not any(claim.key == "owns" for claim in reading.claims):
        return warning("model", f'{reader.name} finds nothing owned in "{_SEARCH}".', _SCORE)
    return ok("model", f'{reader.name} finds the fact in "{_SEARCH}".')


def judge_offload(model: str | None, reader: Reader) -> Finding:
    check = "gpu offload"
    if model and model.lower().startswith(("http://", "https://")):
        return unchecked(check, "The model runs in a server, which does not tell.", "See that server's log.")
    if reader.gpu_layers:
        return ok(check, f"{count(reader.gpu_layers, 'layer')} on the GPU.")
    if reader.name.startswith("compact"):
        return ok(check, "None, and the compact model needs none.")
    return warning(
        check,
        "None: this model runs on the CPU, and may not keep up.",
        "Use the CUDA image on a GPU host, without --gpu-layers 0; or use --model compact.",
    )
