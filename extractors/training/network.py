"""The encoder in torch, and one step of its training."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from extractors.compact import tags
from extractors.training.batches import UNLABELLED, Batch
from extractors.training.export import EPSILON, Encoder

_HEAD_RATE = 6
"""The heads start from nothing, so they learn this many times as fast as the body."""
_DROPOUT = 0.1
# Facts and people reach the ledger. Intents do not, and their labels disagree more.
_WEIGHTS = {"intent": 0.7, "intent_begins": 0.7, "recipient": 0.3, "corrected": 0.5, "fact": 1.5}
_CLAIM_HEADS = [at for at, head in enumerate(tags.HEADS) if head not in _WEIGHTS or head == "fact"]


class _Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, inner: int, attention_heads: int) -> None:
        super().__init__()
        self.attention_heads = attention_heads
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mixed_norm, self.norm = nn.LayerNorm(width, EPSILON), nn.LayerNorm(width, EPSILON)

    def forward(self, states: Any, hidden: Any) -> Any:
        parts = self.qkv(states).unflatten(-1, (3, self.attention_heads, -1)).permute(2, 0, 3, 1, 4)
        queries, keys, values = parts.contiguous()
        # Written out, as the backward pass of torch's fused attention is several times slower on a CPU.
        scores = (queries * keys.shape[-1] ** -0.5) @ keys.mT + hidden.to(keys.dtype)
        mixed = (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
        states = self.mixed_norm(states + self.mix(mixed))
        return self.norm(states + self.down(functional.gelu(self.up(states))))


class Network(nn.Module):  # type: ignore[misc]
    """The pieces' embeddings stay frozen, so that a word which no lesson has keeps its meaning."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        weights = {name: torch.tensor(array) for name, array in encoder.weights.items()}
        inner, width = weights["layers.0.up.weight"].shape
        self.tokens = nn.Embedding.from_pretrained(weights["tokens.weight"])
        self.places = nn.Embedding.from_pretrained(weights["places.weight"], freeze=False)
        self.turns = nn.Embedding.from_pretrained(weights["turns.weight"], freeze=False)
        self.norm = nn.LayerNorm(width, EPSILON)
        self.layers = nn.ModuleList(
            _Layer(width, inner, encoder.attention_heads) for _ in range(encoder.layers)
        )
        self.heads = nn.Linear(width, tags.OUTPUTS)
        self.load_state_dict(weights)

    def forward(self, batch: Batch) -> Any:
        """A row of outputs for each token."""
        tokens, places, turns, windows = (
            torch.as_tensor(array, device=self.heads.bias.device)
            for array in (batch.tokens, batch.places, batch.turns, batch.windows)
        )
        states = self.norm(self.tokens(tokens) + self.places(places) + self.turns(turns))
        # Only here, as drawing random numbers for every layer would add much to a step on a CPU.
        states = functional.dropout(states, _DROPOUT, self.training)
        hidden = torch.where(windows[:, None, :, None] == windows[:, None, None, :], 0, -torch.inf)
        for layer in self.layers:
            states = layer(states, hidden)
        return self.heads(states).flatten(0, 1).float()


class Learner:
    """A network and its optimiser, on a CUDA device if there is one."""

    def __init__(self, encoder: Encoder, *, frozen_layers: int, bfloat16: bool) -> None:
        torch.manual_seed(0)
        self._start, self._bfloat16 = encoder, bfloat16
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._network = network = Network(encoder).to(self._device)
        if frozen_layers:
            for part in (network.places, network.turns, network.norm, network.layers[:frozen_layers]):
                part.requires_grad_(False)
        body = [
            p for name, p in network.named_parameters() if p.requires_grad and not name.startswith("heads")
        ]
        groups = [{"params": body}, {"params": list(network.heads.parameters())}]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.01, fused=True)

    def step(self, batch: Batch, rate: float) -> tuple[float, NDArray[np.float32]]:
        """The loss a window, and each token's loss on facts, people and sensitive topics."""
        with torch.autocast(self._device, torch.bfloat16, enabled=self._bfloat16):
            outputs = self._network(batch)
        classes = torch.as_tensor(batch.classes, device=self._device)
        losses = torch.stack(
            [
                _WEIGHTS.get(head, 1)
                * functional.cross_entropy(
                    outputs[:, columns], wanted, ignore_index=UNLABELLED, reduction="none"
                )
                for (head, columns), wanted in zip(tags.COLUMNS.items(), classes.T, strict=True)
            ]
        )
        loss = (losses.sum() + _link_loss(outputs, batch)) / batch.count
        self._optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        for group, factor in zip(self._optimiser.param_groups, (1, _HEAD_RATE), strict=True):
            group["lr"] = rate * factor
        self._optimiser.step()
        return loss.item(), losses.detach()[_CLAIM_HEADS].sum(0).cpu().numpy()

    def encoder(self) -> Encoder:
        """The weights as they are now."""
        weights = {name: tensor.cpu().numpy() for name, tensor in self._network.state_dict().items()}
        return self._start._replace(weights=weights)


def _link_loss(outputs: Any, batch: Batch) -> Any:
    """Minus the log of the chance that each link goes to one of its right spans."""
    if not batch.choices:
        return 0
    most = max(len(choice.targets) for choice in batch.choices)

    def padded(field: str, filler: float) -> Any:
        rows = (getattr(choice, field) for choice in batch.choices)
        return torch.tensor([row + [filler] * (most - len(row)) for row in rows], device=outputs.device)

    ends = outputs[:, tags.CLASSES :].unflatten(1, (len(tags.LINKS), 2, tags.LINK_WIDTH))
    links = torch.tensor([tags.LINKS.index(choice.link) for choice in batch.choices], device=outputs.device)
    asking = ends[[choice.source for choice in batch.choices], links, 0]
    answering = ends[padded("targets", 0), links[:, None], 1]
    scores = (answering * asking[:, None]).sum(2) + padded("nearness", -torch.inf)
    return (scores.logsumexp(1) - scores.masked_fill(~padded("right", False), -torch.inf).logsumexp(1)).sum()
