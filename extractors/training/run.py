"""A training run: lessons in, an adapter folder out."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from extractors.prompted.form import TAGS
from extractors.reader import ModelUnavailable
from extractors.training.generator import Generator
from extractors.training.lora import Lora
from extractors.training.packing import batches, encode
from extractors.weights import base_files

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
_WARM_UP = 20
_SAVE_EVERY = 100


@dataclass(frozen=True)
class Schedule:
    """After a short warm-up, the learning rate moves in a straight line from `first` to `last`."""

    steps: int
    first: float
    last: float
    frozen_layers: int = 0

    def rate(self, step: int) -> float:
        """Steps count from 0."""
        return min(1, (step + 1) / _WARM_UP) * (self.first + (self.last - self.first) * step / self.steps)


def tokenizer(base: Path) -> tuple[Callable[[str], list[int]], int, int]:
    """Text to tokens, in which a typed "<|im_end|>" stays text; then the start and end tokens."""
    compiled = Tokenizer.from_file(str(base / "tokenizer.json")).compile()
    marks = compiled.encode("<|im_start|><|im_end|>", add_special_tokens=False).ids
    if len(marks) != 2:
        raise ModelUnavailable("The base model needs the tokens <|im_start|> and <|im_end|>, as SmolLM2 has.")

    def tokenize(text: str) -> list[int]:
        return list(compiled.encode(text, add_special_tokens=False, encode_special_tokens=True).ids)

    return tokenize, marks[0], marks[1]


def train(
    lessons: Generator, schedule: Schedule, *, base: str | None, resume: Path | None, out: Path, seed: int
) -> Iterator[float]:
    """Yield each step's mean loss a lesson. Raises `ModelUnavailable` if the base or `resume` is unfit."""
    earlier, weights = _read_adapter(resume) if resume else ({}, None)
    base = base or earlier.get("base") or BASE
    if Path(base).is_dir():
        base = str(Path(base).resolve())
    folder = base_files(base)["model.safetensors"].parent
    with (folder / "model.safetensors").open("rb") as file:
        about = {"base": base, "baseSha256": hashlib.file_digest(file, "sha256").hexdigest()}
    if earlier and earlier.get("baseSha256") != about["baseSha256"]:
        raise ModelUnavailable(f"The adapter in {resume} was trained on other weights than those of {base}.")
    tokenize, start, end = tokenizer(folder)
    model = Lora(folder, [token for tag in sorted(TAGS) for token in tokenize(f" {tag}")], seed)
    if weights:
        model.load(weights)
    model.freeze(schedule.frozen_layers)
    out.mkdir(parents=True, exist_ok=True)
    packed = batches(encode(example, tokenize, start, end) for example in lessons)
    for step, batch in zip(range(schedule.steps), packed, strict=False):
        losses = model.step(batch, schedule.rate(step))
        if not math.isfinite(sum(losses)):
            raise ModelUnavailable("Training has diverged. Give a lower --learning-rate.")
        for lesson, loss in zip(batch.lessons, losses, strict=True):
            if lesson.example.template is not None:
                lessons.report(lesson.example.template, loss)
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == schedule.steps:
            adapter = save(model.adapter())
            version = hashlib.sha256(adapter).hexdigest()[:8]
            _replace(out / "adapter.safetensors", adapter)
            _replace(
                out / "adapter.json", f"{json.dumps({**about, 'version': version}, indent=2)}\n".encode()
            )
        yield sum(losses) / len(losses)


def _read_adapter(folder: Path) -> tuple[dict[str, str], dict[str, Any]]:
    try:
        about = dict(json.loads((folder / "adapter.json").read_bytes()))
        return about, load_file(folder / "adapter.safetensors")
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise ModelUnavailable(f"{folder} is not an adapter made by `train`.") from error


def _replace(path: Path, content: bytes) -> None:
    """A reader that opens the folder in mid-run sees the old file or the new one."""
    partial = path.with_suffix(".partial")
    partial.write_bytes(content)
    partial.replace(path)
