"""The encoder's weights as an ONNX file in eight bits, and back. Needs no torch."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from extractors.compact import tags

# Without VNNI instructions, x86 adds two products of bytes in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64
_LARGEST_EMBEDDING = 127
_EMBEDDINGS = "tokens.weight"
_CONTRIB = "com.microsoft"
EPSILON = 1e-12

Weights = Mapping[str, NDArray[Any]]


class Encoder(NamedTuple):
    """A BERT and our heads. The weights have the names of `network.Network`."""

    weights: Weights
    pieces: Sequence[str]
    attention_heads: int

    @property
    def layers(self) -> int:
        return sum(name.endswith(".qkv.bias") for name in self.weights)


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []

    def constant(self, name: str, array: NDArray[Any] | None = None) -> str:
        self.tensors.append(numpy_helper.from_array(self._weights[name] if array is None else array, name))
        return name

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def quantised(self, name: str, largest: int) -> tuple[str, str]:
        """A matrix as bytes, and the scale of each of its rows. A product takes it transposed."""
        scales = np.maximum(np.abs(self._weights[name]).max(1), 1e-9) / largest
        data = np.rint(self._weights[name] / scales[:, None]).astype(np.int8)
        data = data if name == _EMBEDDINGS else data.T
        return self.constant(name, data), self.constant(f"{name}.scales", scales.astype(np.float32))

    def linear(self, name: str, states: str) -> str:
        """A product of bytes. Each token has a scale of its own, so no other token can change its result."""
        largest = self.add("ReduceMax", self.add("Abs", states), "last")
        inputs = self.add("QuantizeLinear", self.add("Div", states, largest), "step", "middle")
        matrix, scales = self.quantised(f"{name}.weight", _LARGEST_WEIGHT)
        product = self.add("MatMulIntegerToFloat", inputs, matrix, "step", scales, "middle", domain=_CONTRIB)
        return self.add("Add", self.add("Mul", product, largest), self.constant(f"{name}.bias"))

    def norm(self, name: str, states: str, skipped: str) -> str:
        scale, bias = self.constant(f"{name}.weight"), self.constant(f"{name}.bias")
        return self.add("LayerNormalization", self.add("Add", states, skipped), scale, bias, epsilon=EPSILON)


def serialize(encoder: Encoder) -> bytes:
    """A network from the `tokens` and `turns` of windows of one length to a row of outputs for each token.

    Its second output is the table of the pieces' embeddings, by which the copilot compares meanings.
    """
    graph = _Graph(encoder.weights)
    add, constant = graph.add, graph.constant
    constant("last", np.array([-1]))
    constant("step", np.array(1 / 127, np.float32))
    constant("middle", np.array(128, np.uint8))
    data, scales = graph.quantised(_EMBEDDINGS, _LARGEST_EMBEDDING)
    rows = add("Cast", add("Gather", data, "tokens"), to=TensorProto.FLOAT)
    rows = add("Mul", rows, add("Unsqueeze", add("Gather", scales, "tokens"), "last"))
    length = add("Shape", "tokens", start=1)
    places = add("Slice", constant("places.weight"), constant("zero", np.array([0])), length)
    states = graph.norm("norm", rows, add("Add", places, add("Gather", constant("turns.weight"), "turns")))
    for layer in (f"layers.{number}" for number in range(encoder.layers)):
        parts = [f"{layer}.{part}" for part in "qkv"]
        packed = graph.linear(f"{layer}.qkv", states)
        graph.nodes.append(helper.make_node("Split", [packed], parts, axis=2, num_outputs=3))
        mixed = add("MultiHeadAttention", *parts, num_heads=encoder.attention_heads, domain=_CONTRIB)
        states = graph.norm(f"{layer}.mixed_norm", graph.linear(f"{layer}.mix", mixed), states)
        wide = add("Gelu", graph.linear(f"{layer}.up", states))
        states = graph.norm(f"{layer}.norm", graph.linear(f"{layer}.down", wide), states)
    outputs = add(
        "Add", add("MatMul", states, add("Transpose", constant("heads.weight"))), constant("heads.bias")
    )
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [None, None]) for name in ("tokens", "turns")
    ]
    result = helper.make_tensor_value_info(outputs, TensorProto.FLOAT, [None, None, tags.OUTPUTS])
    table = helper.make_tensor_value_info(data, TensorProto.INT8, [None, None])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "compact", inputs, [result, table], graph.tensors),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=9,
    )
    about = {"heads": json.dumps(tags.HEADS), "pieces": "\n".join(encoder.pieces)}
    helper.set_model_props(model, about | {"attentionHeads": str(encoder.attention_heads)})
    return bytes(model.SerializeToString())


def load(path: Path) -> Encoder:
    """What `serialize` was given, but for rounding."""
    model = onnx.load(path)
    about = {entry.key: entry.value for entry in model.metadata_props}
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    weights = {name: array for name, array in tensors.items() if name.endswith((".weight", ".bias"))}
    for name, array in weights.items():
        if array.dtype == np.int8:
            weights[name] = (array if name == _EMBEDDINGS else array.T) * tensors[f"{name}.scales"][:, None]
    return Encoder(weights, about["pieces"].split("\n"), int(about["attentionHeads"]))
