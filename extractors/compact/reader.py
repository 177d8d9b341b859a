"""Runs the encoder on ONNX Runtime.

A reading must not depend on what shares its batch. Windows share a pass only with those of the same length,
so nothing is padded, and the network rounds each token by itself. A pass is too short to share among
threads; each takes whole passes.
"""

import hashlib
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidGraph, InvalidProtobuf

from extractors.compact import tags
from extractors.compact.filling import fill
from extractors.compact.spans import Tagged
from extractors.compact.windows import WIDTH, Vocabulary, Window, split
from extractors.cores import default_threads
from extractors.prompted.form import plain
from extractors.reader import ModelUnavailable, Session, Unreadable
from schemas.reading import Reading

FILE = "reader.onnx"
"""The one file in a reader's folder: the network, with its vocabulary and heads as metadata."""
_FATAL_ONLY = 4


class CompactReader:
    """The shipped encoder, or one made by `train`."""

    gpu_layers = 0

    def __init__(self, folder: Path, *, threads: int | None = None) -> None:
        self._network: onnxruntime.InferenceSession | None = _load(folder)
        with (folder / FILE).open("rb") as file:
            self.name = f"compact-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"
        about = self._network.get_modelmeta().custom_metadata_map
        if about.get("heads") != json.dumps(tags.HEADS):
            raise ModelUnavailable(
                f"{folder / FILE} has other tags than this release reads. Run `train` again."
            )
        self.vocabulary = Vocabulary(about["pieces"].split("\n"))
        self.folder, self.threads = folder, threads or default_threads()
        self._pool = ThreadPoolExecutor(self.threads, "reader")
        self.tokens = (0, 0)

    def read(self, sessions: Sequence[Session]) -> list[Reading | Unreadable]:
        texts = [[plain(message) for message in session] for session in sessions]
        words = [split(messages) for messages in texts]
        windows = [list(self.vocabulary.windows(each)) for each in words]
        outputs = iter(self.encode([window for each in windows for window in each]))
        return [
            fill(Tagged(messages, own_words, own, [next(outputs) for _ in own])) if own else Reading()
            for messages, own_words, own in zip(texts, words, windows, strict=True)
        ]

    def encode(self, windows: Sequence[Window]) -> list[NDArray[np.float32]]:
        """For each window, a row of outputs for each word."""
        self._open()
        lengths = [len(window.tokens) for window in windows]
        passes: list[list[int]] = []
        for length, group in groupby(
            sorted(range(len(windows)), key=lengths.__getitem__), lengths.__getitem__
        ):
            numbers, most = list(group), WIDTH // length
            passes += [numbers[at : at + most] for at in range(0, len(numbers), most)]

        def run(numbers: list[int]) -> NDArray[np.float32]:
            return self._run(0, [windows[n].tokens for n in numbers], [windows[n].turns for n in numbers])

        rows = dict(zip(chain(*passes), chain(*self._pool.map(run, passes)), strict=True))
        self.tokens = (self.tokens[0] + sum(lengths), 0)
        return [rows[number][window.firsts] for number, window in enumerate(windows)]

    def embeddings(self) -> NDArray[np.int8]:
        """A row for each piece, in no common scale. Training leaves them as the base model has them."""
        return self._run(1, [[0]], [[0]])

    def _run(self, output: int, tokens: list[list[int]], turns: list[list[int]]) -> NDArray[Any]:
        network = self._open()
        inputs = {"tokens": np.array(tokens, np.int64), "turns": np.array(turns, np.int64)}
        return np.asarray(network.run([network.get_outputs()[output].name], inputs)[0])

    def _open(self) -> onnxruntime.InferenceSession:
        if not self._network:
            raise ModelUnavailable("The reader is closed.")
        return self._network

    def close(self) -> None:
        self._pool.shutdown()
        self._network = None


def _load(folder: Path) -> onnxruntime.InferenceSession:
    if not (folder / FILE).is_file():
        was_adapter = (folder / "adapter.json").exists()
        raise ModelUnavailable(
            f"{folder} holds a LoRA adapter, which this release does not run. Give its sessions to "
            "`train --resume compact`, and use the new folder."
            if was_adapter
            else f"{folder} is not a reader made by `train`: it has no {FILE}."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    # Else a plan of memory is kept for each shape of input.
    options.enable_mem_pattern = False
    try:
        return onnxruntime.InferenceSession(folder / FILE, options, providers=["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidGraph, InvalidProtobuf) as error:
        raise ModelUnavailable(f"{folder / FILE} is damaged, or was not made by `train`: {error}") from error
