"""The tagger as a torch module, and one run of training."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from torch import nn
from torch.nn import functional

from copilot.tagger import ACTS, LAYERS, ROLES, UNKNOWN, Matrix
from copilot.training.examples import Example, Examples

_HIDDEN, _BATCH, _RATE, _DROPOUT = 96, 64, 4e-3, 0.25


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, words: Sequence[str], vectors: Matrix) -> None:
        super().__init__()
        self._numbers = {word: number for number, word in enumerate(words)}
        # The given vectors stay, so a word that no sentence has still lies near those like it.
        self._given = torch.from_numpy(vectors)
        self.learned = nn.Embedding.from_pretrained(torch.zeros(vectors.shape), freeze=False)
        self.gru = nn.GRU(vectors.shape[1] + 1, _HIDDEN, LAYERS, batch_first=True, bidirectional=True)
        self.roles = nn.Linear(2 * _HIDDEN, len(ROLES))
        self.acts = nn.Linear(2 * _HIDDEN, len(ACTS))

    def forward(self, batch: Sequence[Example]) -> tuple[Any, Any]:
        """The log odds of each word's roles and of each message's acts. The messages are of one length."""
        unknown = self._numbers[UNKNOWN]
        numbers = torch.tensor(
            [[self._numbers.get(word.text, unknown) for word in one.words] for one in batch]
        )
        wished = torch.tensor([[[float(word.wished)] for word in one.words] for one in batch])
        learned = functional.dropout1d(self.learned(numbers), _DROPOUT, self.training)
        vectors = functional.dropout(self._given[numbers] + learned, _DROPOUT, self.training)
        states, _ = self.gru(torch.cat([vectors, wished], -1))
        states = functional.dropout(states, _DROPOUT, self.training)
        return self.roles(states), self.acts(states.amax(1))

    def fit(self, examples: Examples, steps: int) -> Iterator[float]:
        """Yields each step's loss."""
        optimizer = torch.optim.AdamW(self.parameters(), _RATE, weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, total_steps=steps, pct_start=0.1)
        for batch in islice(_batches(examples), steps):
            roles, acts = self(batch)
            right_roles = torch.tensor([ROLES.index(word.role) for one in batch for word in one.words])
            right_acts = torch.tensor([[float(act in one.acts) for act in ACTS] for one in batch])
            loss = functional.cross_entropy(roles.flatten(0, 1), right_roles, label_smoothing=0.02)
            loss += 4 * functional.binary_cross_entropy_with_logits(acts, right_acts * 0.99 + 0.001)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.parameters(), 1)
            optimizer.step()
            schedule.step()
            yield loss.item()

    def save(self, path: Path, taught: set[str]) -> None:
        weights = dict(self.state_dict())
        weights["vectors"] = self._given + weights.pop("learned.weight")
        about = {"words": json.dumps(list(self._numbers)), "taught": json.dumps(sorted(taught))}
        halves = {name: value.numpy().astype(np.float16) for name, value in weights.items()}
        path.write_bytes(save(halves, about))


def _batches(examples: Examples) -> Iterator[list[Example]]:
    """Messages of one length go together, so that nothing is padded."""
    waiting: dict[int, list[Example]] = {}
    for example in examples:
        batch = waiting.setdefault(len(example.words), [])
        batch.append(example)
        if len(batch) == _BATCH or len(batch) * len(example.words) > 12 * _BATCH:
            yield waiting.pop(len(example.words))
