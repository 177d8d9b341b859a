"""A Llama model with a low-rank adapter on every linear layer. Only this module needs torch.

The forward pass is written out because transformers needs a newer click than Faust allows.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn import functional

from extractors.reader import ModelUnavailable
from extractors.training.packing import Batch

RANK = 16
_SCALE = 2.0


class Lora:
    """The base weights stay frozen; each linear layer computes `W x + B A x`."""

    def __init__(self, base: Path, tag_tokens: list[int], seed: int) -> None:
        torch.manual_seed(seed)
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._config = json.loads((base / "config.json").read_bytes())
        if self._config.get("model_type") != "llama" or self._config.get("rope_scaling"):
            raise ModelUnavailable("The base must be a Llama model with no rope scaling, as SmolLM2 is.")
        stored = load_file(base / "model.safetensors", device=self._device)
        self._base = {name: weight.float() for name, weight in stored.items()}
        self._tag_tokens = tag_tokens
        self._trained: dict[str, Any] = {}
        for name in sorted(name for name in self._base if name.endswith("_proj.weight")):
            outputs, inputs = self._base[name].shape
            down = torch.empty(RANK, inputs, device=self._device).uniform_(-1, 1) / math.sqrt(inputs)
            self._trained[name.replace(".weight", ".lora_A")] = down.requires_grad_()
            up = torch.zeros(outputs, RANK, device=self._device)
            self._trained[name.replace(".weight", ".lora_B")] = up.requires_grad_()
        self._optimizer = torch.optim.AdamW(
            self._trained.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True
        )

    def load(self, adapter: Mapping[str, NDArray[Any]]) -> None:
        """Go on from a saved adapter."""
        shapes = {name: tuple(weight.shape) for name, weight in self._trained.items()}
        if {name: array.shape for name, array in adapter.items()} != shapes:
            raise ModelUnavailable(f"Only an adapter of rank {RANK} on every linear layer can be resumed.")
        for name, weight in self._trained.items():
            weight.data.copy_(torch.tensor(adapter[name]).float() / _folded(name))

    def freeze(self, layers: int) -> None:
        """Keep the adapter of the lowest layers as it is, which spares their backward pass."""
        if layers >= self._config["num_hidden_layers"]:
            raise ModelUnavailable(f"The base model has only {self._config['num_hidden_layers']} layers.")
        for name, weight in self._trained.items():
            weight.requires_grad_(int(name.split(".")[2]) >= layers)

    def adapter(self) -> dict[str, NDArray[np.float16]]:
        """The weights as they are shipped: a merge is `W += B @ A`."""
        return {
            name: (weight.detach() * _folded(name)).half().cpu().numpy()
            for name, weight in self._trained.items()
        }

    def step(self, batch: Batch, learning_rate: float) -> list[float]:
        """Learn from one batch, and return each lesson's loss on what follows its intents."""
        losses = self.losses(batch)
        (losses * torch.tensor(batch.weights, device=self._device)).mean().backward()
        torch.nn.utils.clip_grad_norm_(self._trained.values(), 1.0, foreach=True)
        self._optimizer.param_groups[0]["lr"] = learning_rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        parts = losses.detach().split([len(lesson.reply) for lesson in batch.lessons])
        return [float(part[x.intent_tokens :].sum()) for x, part in zip(batch.lessons, parts, strict=True)]

    def losses(self, batch: Batch) -> Any:
        """The loss of each target token."""
        tokens, positions, owners, places, targets = (
            torch.tensor(values, device=self._device)
            for values in (batch.tokens, batch.positions, batch.owners, batch.places, batch.targets)
        )
        embeddings = self._base["model.embed_tokens.weight"]
        # The decoder allows only tags and typed words, so the rest of the vocabulary needs no logits.
        allowed = torch.cat([tokens.flatten(), targets, targets.new_tensor(self._tag_tokens)]).unique()
        hidden = self.hidden(embeddings[tokens.flatten()], positions, owners)[places]
        logits = hidden @ self._base.get("lm_head.weight", embeddings)[allowed].T
        return functional.cross_entropy(logits, torch.searchsorted(allowed, targets), reduction="none")

    def hidden(self, state: Any, positions: Any, owners: Any) -> Any:
        """The last layer's output for each token of the joined rows."""
        visible = (owners[:, None, :, None] == owners[:, None, None, :]).tril()
        size = self._config["hidden_size"] // self._config["num_attention_heads"]
        speeds = self._config["rope_theta"] ** (-torch.arange(0, size, 2, device=self._device) / size)
        angles = positions[:, None, :, None] * speeds
        cos, sin = angles.cos().repeat(1, 1, 1, 2), torch.cat([-angles.sin(), angles.sin()], -1)
        for index in range(self._config["num_hidden_layers"]):
            layer = f"model.layers.{index}"
            normed = self._norm(state, f"{layer}.input_layernorm")
            query, key, value = (
                self._linear(normed, f"{layer}.self_attn.{part}_proj")
                .view(*positions.shape, -1, size)
                .transpose(1, 2)
                for part in "qkv"
            )
            query, key = (part * cos + part.roll(size // 2, -1) * sin for part in (query, key))
            mixed = functional.scaled_dot_product_attention(query, key, value, visible, enable_gqa=True)
            mixed = mixed.transpose(1, 2).reshape(state.shape)
            state = state + self._linear(mixed, f"{layer}.self_attn.o_proj")
            normed = self._norm(state, f"{layer}.post_attention_layernorm")
            gate, up = (self._linear(normed, f"{layer}.mlp.{part}_proj") for part in ("gate", "up"))
            state = state + self._linear(functional.silu(gate) * up, f"{layer}.mlp.down_proj")
        return self._norm(state, "model.norm")

    def _norm(self, state: Any, name: str) -> Any:
        weight = self._base[f"{name}.weight"]
        return functional.rms_norm(state, weight.shape, weight, self._config["rms_norm_eps"])

    def _linear(self, inputs: Any, name: str) -> Any:
        low = inputs @ self._trained[f"{name}.lora_A"].T * _SCALE
        return (inputs @ self._base[f"{name}.weight"].T).addmm_(low, self._trained[f"{name}.lora_B"].T)


def _folded(name: str) -> float:
    return _SCALE if name.endswith("lora_B") else 1.0
