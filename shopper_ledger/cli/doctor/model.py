"""Whether the worker's model loads, how well it reads, and where it runs."""

from contextlib import closing
from functools import partial

from extractors.reader import ModelUnavailable, Reader
from shopper_ledger.cli import model_check
from shopper_ledger.cli.doctor.finding import Finding, failed, mend_for, ok, unchecked, warning
from shopper_ledger.cli.settings import ModelSettings
from shopper_ledger.terminal import count
from streams.agents.isolation import IsolatedReader, ModelCrashed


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
        return [judge_reading(settings, reader, timeout), judge_offload(settings.model, reader)]


def judge_reading(settings: ModelSettings, reader: Reader, timeout: float) -> Finding:
    """Never from memory, since the model behind a server's address may have changed."""
    try:
        score = model_check.run(settings, reader, timeout)
    except ModelUnavailable as error:
        return failed("model", f"{reader.name} does not answer.", mend_for(error))
    except TimeoutError as error:
        return failed("model", f"{reader.name} gave {error}.", model_check.TOO_SLOW)
    except ModelCrashed as error:
        return failed("model", f"{reader.name} crashed ({error}).", model_check.CRASHED)
    if not score.passed:
        return failed("model", f"{score} A worker will not start with it.", model_check.WAYS_FORWARD)
    return ok("model", str(score))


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
