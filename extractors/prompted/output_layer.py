"""A model's output layer, read row by row from its GGUF file.

The grammar allows a few dozen tokens at each step. Scoring only those saves a fifth of the compact
model's work for each reply token, and on a GPU the copying of every token's score.
"""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from llama_cpp._ggml import libggml
from numpy.typing import NDArray

from extractors.reader import ModelUnavailable


class _Options(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("ctx", ctypes.c_void_p))


def _call(name: str, result: type[Any] | None, *arguments: object) -> Any:
    function = libggml[name]
    function.restype = result
    return function(*arguments)


class OutputLayer:
    def __init__(self, path: Path, *, tokens: int, width: int) -> None:
        # ggml's own reader, since the gguf package takes seconds to get past a vocabulary.
        file = ctypes.c_void_p(
            _call("gguf_init_from_file", ctypes.c_void_p, os.fsencode(path), _Options(True))
        )
        try:
            own, tied, bias = (
                _call("gguf_find_tensor", ctypes.c_int64, file, name)
                for name in (b"output.weight", b"token_embd.weight", b"output.bias")
            )
            if bias >= 0:
                raise ModelUnavailable(f"{path} has an output bias. Serve it with llama-server instead.")
            tensor = ctypes.c_int64(own if own >= 0 else tied)
            self._type = gguf.GGMLQuantizationType(_call("gguf_get_tensor_type", ctypes.c_int, file, tensor))
            offset = _call("gguf_get_data_offset", ctypes.c_size_t, file)
            offset += _call("gguf_get_tensor_offset", ctypes.c_size_t, file, tensor)
        finally:
            _call("gguf_free", None, file)
        shape = gguf.quant_shape_to_byte_shape((tokens, width), self._type)
        self._rows = np.asarray(np.memmap(path, np.uint8, "r", offset, shape))

    def rows(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """A token's score is its row times the model's last state."""
        return gguf.dequantize(self._rows[list(tokens)], self._type)
