"""llama.cpp's low-level API: one model, and a KV cache that many sequences share."""

import ctypes
import os
import sys
import weakref
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractors.reader import ModelUnavailable

try:
    import llama_cpp as llama
    from llama_cpp._ggml import libggml
except RuntimeError as error:
    # The system's loader names the library that it lacks, such as libcuda.so.1.
    raise ModelUnavailable(
        f"llama.cpp does not load ({error}). A CUDA build needs NVIDIA's driver; in Docker, give --gpus."
    ) from error

SEQUENCES = 256
"""llama.cpp's limit."""
MAX_STEP = 512
"""The most tokens in one `feed`."""

_ERROR_LEVEL = 4
_GPU_KINDS = (1, 2)  # ggml_backend_dev_type: a card, and an integrated GPU
_errors: deque[str] = deque(maxlen=8)


def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


def _last_words(message: bytes) -> None:
    """ggml ends the process on a failed CUDA call with only "CUDA error". The reason went to its log."""
    print("llama.cpp:", *_errors, message.decode(errors="replace"), sep="\n  ", file=sys.stderr, flush=True)


# llama.cpp writes pages to stderr unless it has a callback, which must outlive every model.
_log_callback = llama.llama_log_callback(_keep_errors)
llama.llama_log_set(_log_callback, ctypes.c_void_p())
_abort_callback = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(_last_words)
libggml["ggml_set_abort_callback"](_abort_callback)
llama.llama_backend_init()
# CUDA says here, and only here, why it offers no device: a driver that is too old, say.
START_ERRORS = "; ".join(_errors)
_errors.clear()


def _failure(what: str, advice: str) -> ModelUnavailable:
    # The first is usually the cause ("cudaMalloc failed: out of memory"), and the rest say what it stopped.
    cause = "; ".join(list(dict.fromkeys(_errors))[:3]) or "no reason given"
    _errors.clear()
    return ModelUnavailable(f"llama.cpp cannot {what} ({cause}). {advice}")


def has_gpu() -> bool:
    """Whether a device is there. `llama_supports_gpu_offload` also says yes for a build with RPC."""
    find = libggml["ggml_backend_dev_by_type"]
    find.restype = ctypes.c_void_p
    return any(find(kind) for kind in _GPU_KINDS)


class Model:
    """A GGUF file's weights and vocabulary."""

    def __init__(self, path: Path, gpu_layers: int) -> None:
        params = llama.llama_model_default_params()
        params.n_gpu_layers = gpu_layers
        _errors.clear()
        handle = llama.llama_model_load_from_file(os.fsencode(path), params)
        if not handle:
            raise _failure(f"load {path}", "It must be a whole GGUF file that fits in memory.")
        self.handle = handle
        self.close = weakref.finalize(self, llama.llama_model_free, handle)
        self.close.atexit = False
        self._vocab = vocab = llama.llama_model_get_vocab(handle)
        self._pieces: dict[int, bytes] = {}
        self.tokens = llama.llama_vocab_n_tokens(vocab)
        self.width = llama.llama_model_n_embd(handle)
        self.context_length = llama.llama_model_n_ctx_train(handle)
        layers = llama.llama_model_n_layer(handle)
        self.gpu_layers = layers if gpu_layers < 0 else min(gpu_layers, layers)
        self.first_token, self.last_token = llama.llama_vocab_bos(vocab), llama.llama_vocab_eos(vocab)
        self.turn_ends = sorted({self.last_token, llama.llama_vocab_eot(vocab)} - {llama.LLAMA_TOKEN_NULL})
        self._anchor = len(self._tokenize("a", special=False))

    def metadata(self, key: str) -> str | None:
        size = llama.llama_model_meta_val_str(self.handle, key.encode(), None, 0)
        if size < 0:
            return None
        buffer = ctypes.create_string_buffer(size + 1)
        llama.llama_model_meta_val_str(self.handle, key.encode(), buffer, size + 1)
        return buffer.value.decode()

    def encode(self, text: str) -> list[int]:
        """Tokens of text that starts with a space. A shopper's "<|im_end|>" stays plain text."""
        # SentencePiece adds a space at the start of its input, so something else stands there.
        return self._tokenize(f"a{text}", special=False)[self._anchor :]

    def encode_prompt(self, text: str) -> list[int]:
        """Tokens of our own text, control tokens included."""
        return self._tokenize(text, special=True)

    def piece(self, token: int) -> bytes:
        if token not in self._pieces:
            buffer = ctypes.create_string_buffer(1024)
            size = llama.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, True)
            self._pieces[token] = buffer.raw[:size]
        return self._pieces[token]

    def _tokenize(self, text: str, *, special: bool) -> list[int]:
        data = text.encode()
        buffer = (llama.llama_token * (len(data) + 8))()
        count = llama.llama_tokenize(self._vocab, data, len(data), buffer, len(buffer), False, special)
        return buffer[:count]


class Run(NamedTuple):
    """Tokens that continue one sequence."""

    sequence: int
    position: int
    tokens: Sequence[int]


class Context:
    """The KV cache. Sequence 0 holds the prefix that the others start from."""

    def __init__(self, model: Model, *, cells: int, threads: int) -> None:
        params = llama.llama_context_default_params()
        params.n_ctx = cells
        params.n_batch = params.n_ubatch = MAX_STEP
        params.n_seq_max = SEQUENCES
        params.kv_unified = True
        params.n_threads = params.n_threads_batch = threads
        params.offload_kqv = params.op_offload = model.gpu_layers > 0
        # This stops the model before its output layer, with each sequence's last state: see `OutputLayer`.
        params.embeddings = True
        params.pooling_type = llama.LLAMA_POOLING_TYPE_LAST
        handle = llama.llama_init_from_model(model.handle, params)
        if not handle:
            raise _failure("make room for the model", "Free some memory, or lower --gpu-layers.")
        self._model, self._handle = model, handle
        self._memory = llama.llama_get_memory(handle)
        self._batch = llama.llama_batch_init(MAX_STEP, 0, 1)
        self.close = weakref.finalize(self, _free, handle, self._batch)
        self.close.atexit = False

    def feed(self, runs: Sequence[Run]) -> None:
        """One forward pass over all of the runs."""
        batch, row = self._batch, 0
        for run in runs:
            for position, token in enumerate(run.tokens, run.position):
                batch.token[row], batch.pos[row], batch.logits[row] = token, position, True
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, run.sequence
                row += 1
        batch.n_tokens = row
        if llama.llama_decode(self._handle, batch):
            raise _failure("run the model", "Check the memory of the machine and of its GPU.")

    def state(self, sequence: int) -> NDArray[np.float32]:
        """The model's state after the sequence's last token. Valid until the next `feed`."""
        return np.ctypeslib.as_array(
            llama.llama_get_embeddings_seq(self._handle, sequence), (self._model.width,)
        )

    def fork(self, sequence: int) -> None:
        """Start a sequence on the prefix, whose cells are shared, not copied."""
        llama.llama_memory_seq_cp(self._memory, 0, sequence, -1, -1)

    def drop(self, sequence: int) -> None:
        """Free a sequence, and the cells that it alone holds."""
        llama.llama_memory_seq_rm(self._memory, sequence, -1, -1)

    def keep_prefix(self) -> None:
        """Drop every other sequence."""
        llama.llama_memory_seq_keep(self._memory, 0)


def _free(context: llama.llama_context_p, batch: llama.llama_batch) -> None:
    llama.llama_batch_free(batch)
    llama.llama_free(context)
