"""Says what each word of a message is for, and what the message does.

Two layers of bidirectional GRUs over word vectors. `copilot.training` makes the weights.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Matrix = NDArray[np.float32]

WEIGHTS = Path(__file__).with_name("tagger.safetensors")
WANTED = ("product", "wish", "must", "nice")
ROLES = ("talk", *WANTED, "old", "not", "attribute")
CHANGES = ("swap", "swap first", "swap that")
ACTS = (
    *("also", *CHANGES, "hesitate", "product", "restart"),
    *("shrug", "reject", "accept", "details", "cheaper", "dearer"),
)
UNKNOWN = "*"
"""Stands for a word that has no vector, or whose meaning must not count."""
LAYERS = 2


def spelled(word: str) -> str:
    """All numbers are one word."""
    return "0" if word[0].isdigit() else word


@dataclass(frozen=True)
class Tags:
    roles: Matrix
    """For each word, the chance of each of `ROLES`."""
    acts: dict[str, float]
    """The chance of each of `ACTS`."""


class Tagger:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "numpy") as file:
            self._weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            about = file.metadata()
        self._numbers = {word: number for number, word in enumerate(json.loads(about["words"]))}
        self.taught = frozenset(json.loads(about["taught"]))
        """The words of the training sentences, slang included."""

    def tag(self, words: Sequence[str], wished: Sequence[bool]) -> Tags:
        """`wished` marks the words that the shopper has asked for before."""
        numbers = [self._numbers.get(spelled(word), self._numbers[UNKNOWN]) for word in words]
        states = np.column_stack([self._weights["vectors"][numbers], np.array(wished, np.float32)])
        for layer in range(LAYERS):
            backward = self._recur(states[::-1], f"l{layer}_reverse")[::-1]
            states = np.hstack([self._recur(states, f"l{layer}"), backward])
        acts = _sigmoid(self._linear(states.max(axis=0), "acts.{}"))
        odds = np.exp(self._linear(states, "roles.{}"))
        return Tags(odds / odds.sum(axis=1, keepdims=True), dict(zip(ACTS, acts.tolist(), strict=True)))

    def _linear(self, inputs: Matrix, name: str) -> Matrix:
        weight, bias = self._weights[name.format("weight")], self._weights[name.format("bias")]
        return np.asarray(inputs @ weight.T + bias)

    def _recur(self, inputs: Matrix, layer: str) -> Matrix:
        """One direction of a GRU, as `torch.nn.GRU` defines it."""
        gates = self._linear(inputs, f"gru.{{}}_ih_{layer}").reshape(len(inputs), 3, -1)
        states, state = [], np.zeros(gates.shape[2], np.float32)
        for now in gates:
            past = self._linear(state, f"gru.{{}}_hh_{layer}").reshape(3, -1)
            reset, update = _sigmoid(now[:2] + past[:2])
            new = np.tanh(now[2] + reset * past[2])
            state = new + update * (state - new)
            states.append(state)
        return np.array(states)


def _sigmoid(values: Matrix) -> Matrix:
    return np.asarray((np.tanh(values / 2) + 1) / 2)


@cache
def tagger() -> Tagger:
    return Tagger(WEIGHTS)
