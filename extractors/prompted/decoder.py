"""The reader for a prompted model in this process: many sessions in one batch, greedily, under the grammar.

A reading must not depend on what else is in its batch, or a worker and `build` would disagree. Rounding
to eight bits turns a last-digit difference into another token now and then, so on a CPU the arithmetic
has to be the very same. Two things see to it: the size of a step, and `_wave`'s use of the cache.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import Jinja2ChatFormatter
from numpy.typing import NDArray

from extractors.cores import default_threads
from extractors.prompted import form, prompt
from extractors.prompted.engine import MAX_STEP, SEQUENCES, Context, Model, Run
from extractors.prompted.grammar import Grammar, Reply
from extractors.prompted.output_layer import OutputLayer
from extractors.reader import ModelUnavailable, Session, Unreadable
from language.vocabulary import BUILT_IN, Vocabulary
from schemas.reading import Reading

# From 64 tokens on, llama.cpp's CPU attention sums in tiles whose edges depend on the whole batch.
_CPU_STEP = 60
# Sixteen replies at a time leave a GPU mostly idle.
_GPU_SEQUENCES = 64
# Tiles are much faster for a long session, so that is read alone, where their edges are always the same.
_LONG_SESSION = 256
_CPU_CELLS, _GPU_CELLS = 4096, 16384
_MAX_REPLY = 1024


@dataclass
class _Job:
    """One session on its way through the model."""

    index: int
    session: Session
    waiting: list[int]
    """Tokens that the model has yet to see."""
    allowance: int
    """Reply tokens left."""
    sequence: int = 0
    position: int = 0
    rows: dict[int, NDArray[np.float32]] = field(default_factory=dict)

    @property
    def cells(self) -> int:
        """The most that it may still add to the cache."""
        return len(self.waiting) + self.allowance


class LocalReader:
    """A GGUF model in this process."""

    def __init__(
        self,
        path: Path,
        *,
        gpu_layers: int = 0,
        threads: int | None = None,
        vocabulary: Vocabulary = BUILT_IN,
    ) -> None:
        self._model = model = Model(path, gpu_layers)
        if int(model.metadata("split.count") or 0) > 1:
            raise ModelUnavailable(f"{path} is one part of a model. Join them: llama-gguf-split --merge.")
        if model.metadata("shopper_ledger.trained") == "true":
            raise ModelUnavailable(f"{path} is the compact model of an earlier release. Use --model compact.")
        self.name = f"{path.stem}-prompt-{prompt.version(vocabulary)}"
        self._prefix, self._suffix = map(model.encode_prompt, _chat_frame(model, path, vocabulary))
        self.gpu_layers = model.gpu_layers
        self.tokens = (0, 0)
        self._cells = min(_GPU_CELLS if gpu_layers else _CPU_CELLS, model.context_length - len(self._prefix))
        if self._cells < 2 * _LONG_SESSION:
            raise ModelUnavailable(
                f"{path} has a context of {model.context_length} tokens, which is too short."
            )
        self._grammar = Grammar(model, model.turn_ends, vocabulary.keys)
        self._output = OutputLayer(path, tokens=model.tokens, width=model.width)
        self._tag_rows = dict(zip(self._grammar.tokens, self._output.rows(self._grammar.tokens), strict=True))
        self._context = Context(
            model, cells=len(self._prefix) + self._cells, threads=threads or default_threads()
        )
        for start in range(0, len(self._prefix), MAX_STEP):
            self._context.feed([Run(0, start, self._prefix[start : start + MAX_STEP])])

    def read(self, sessions: Sequence[Session]) -> list[Reading | Unreadable]:
        if not self._context.close.alive:
            raise ModelUnavailable("The reader is closed.")
        results: dict[int, Reading | Unreadable] = {}
        shared: list[_Job] = []
        most = self._cells - min(_MAX_REPLY, self._cells // 4)
        for index, session in enumerate(sessions):
            tokens = self._model.encode(prompt.model_text(session)) + self._suffix
            job = _Job(index, session, tokens, min(48 + 3 * len(tokens), self._cells - most))
            if len(tokens) > most:
                results[index] = Unreadable(f"the session has {len(tokens)} tokens; this model takes {most}")
            elif len(tokens) > _LONG_SESSION and not self.gpu_layers:
                results |= self._wave(deque([job]), MAX_STEP)
            else:
                shared.append(job)
        # Longest first, so that the last steps are not spent on one straggler.
        queue = deque(sorted(shared, key=lambda job: -job.cells))
        while queue:
            results |= self._wave(queue, MAX_STEP if self.gpu_layers else _CPU_STEP)
        return [results[index] for index in range(len(sessions))]

    def close(self) -> None:
        self._context.close()
        self._model.close()

    def _wave(self, queue: deque[_Job], step: int) -> dict[int, Reading | Unreadable]:
        """Read from the queue, starting a session whenever a step has room, until the cache is full.

        On a CPU, a finished session's cells are not reused before the wave ends. Each session's cells thus
        lie in the order of its tokens, which is the order in which attention sums them. A GPU's kernels
        vary with the batch whatever we do, so there they go to the next session at once.
        """
        self._context.keep_prefix()
        results: dict[int, Reading | Unreadable] = {}
        active: list[tuple[_Job, Reply]] = []
        free_cells = self._cells
        free_sequences = list(range(1, _GPU_SEQUENCES + 1 if self.gpu_layers else SEQUENCES))
        while True:
            waiting = sum(len(job.waiting) for job, _ in active)
            while waiting < step and queue and free_sequences and queue[0].cells <= free_cells:
                job = queue.popleft()
                job.sequence, job.position = free_sequences.pop(), len(self._prefix)
                self._context.fork(job.sequence)
                free_cells -= job.cells
                waiting += len(job.waiting)
                self.tokens = (self.tokens[0] + len(job.waiting), self.tokens[1])
                active.append((job, Reply(self._grammar, job.session)))
            if not active:
                return results
            self._feed([job for job, _ in active], step)
            for job, reply in list(active):
                if not job.waiting and (result := self._write(job, reply)) is not None:
                    results[job.index] = result
                    free_cells += job.cells
                    active.remove((job, reply))
                    if self.gpu_layers:
                        self._context.drop(job.sequence)
                        free_cells += job.position - len(self._prefix)
                        free_sequences.append(job.sequence)

    def _feed(self, jobs: list[_Job], room: int) -> None:
        runs = []
        for job in jobs:
            tokens, job.waiting = job.waiting[:room], job.waiting[room:]
            runs.append(Run(job.sequence, job.position, tokens))
            job.position += len(tokens)
            room -= len(tokens)
        self._context.feed(runs)

    def _write(self, job: _Job, reply: Reply) -> Reading | Unreadable | None:
        """Take the model's choice, then each token that the grammar leaves no choice about."""
        while not reply.done:
            options = reply.options()
            if len(options) > 1 and job.waiting:
                return None
            if not job.allowance:
                return Unreadable("the reply was cut off at its limit")
            token = options[0] if len(options) == 1 else self._best(job, options)
            reply.take(token)
            job.waiting.append(token)
            job.allowance -= 1
            self.tokens = (self.tokens[0], self.tokens[1] + 1)
        return form.parse(reply.text)

    def _best(self, job: _Job, options: list[int]) -> int:
        if new := [token for token in options if token not in self._tag_rows and token not in job.rows]:
            job.rows.update(zip(new, self._output.rows(new), strict=True))
        rows = np.array(
            [job.rows[token] if token in job.rows else self._tag_rows[token] for token in options]
        )
        # einsum, as BLAS would wake threads of its own to fight llama.cpp's.
        scores = np.einsum("ij,j->i", rows, self._context.state(job.sequence))
        if np.isnan(scores).any():
            raise ModelUnavailable("The model's output is not a number. Its file or its GPU is damaged.")
        return options[int(scores.argmax())]


def _chat_frame(model: Model, path: Path, vocabulary: Vocabulary) -> tuple[str, str]:
    """The prompt before and after a session, in the model's own chat template with thinking off."""
    template = model.metadata("tokenizer.chat_template")
    if not template:
        raise ModelUnavailable(f"{path} has no chat template. Use an instruction-tuned model.")
    first, last = (model.piece(t).decode() if t >= 0 else "" for t in (model.first_token, model.last_token))
    marker = "<the session>"
    try:
        render = Jinja2ChatFormatter(template, eos_token=last, bos_token=first)
        before, after = render(
            messages=prompt.compact_chat(marker, vocabulary), enable_thinking=False
        ).prompt.split(marker)
    except (TemplateError, ValueError) as error:
        raise ModelUnavailable(f"The chat template of {path} cannot render the prompt: {error}") from error
    return before, after + prompt.LEAD
