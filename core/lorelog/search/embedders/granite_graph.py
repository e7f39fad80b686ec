"""Builds an ONNX graph for a Granite model, whose publisher's weights are in safetensors form.

The model is a ModernBERT encoder. The graph takes the token ids of one text, and gives the first
token's vector less a fixed centre. Without that, any two texts would have a cosine of 0.7 or more.

Its products are of small integers. Each token's numbers are scaled by their own largest, since a
few tokens have very large ones. Weights have seven bits, because sums of eight-bit products
overflow on processors without VNNI.
"""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx  # It also gives NumPy the bfloat16 type, which the weights have.
from numpy.typing import NDArray
from safetensors.numpy import load_file

from lorelog.search.embedders.granite_models import GraniteModel
from lorelog.search.embedders.onnx_model import MAX_TOKENS

# What the two models have in common, from their config.json
_LAYERS, _HEADS, _HEAD_WIDTH = 12, 12, 32
_GLOBAL_EVERY, _LOCAL_REACH_TOKENS = 3, 64
_NORM_EPSILON = 1e-5

_MAX_WEIGHT, _MAX_NUMBER = 63, 127
_ROWS_PER_BLOCK = 8_192  # so that the table of tokens is never held as floats all at once


def write_graph(model: GraniteModel, weights: Path, target: Path) -> None:
    """Writes `target`, and beside it a file of its numbers, which the runtime maps into memory."""
    graph = _Graph(model, load_file(weights))
    hidden = graph.tokens()
    for layer in range(_LAYERS):
        hidden = graph.attention(layer, hidden)
        if layer == _LAYERS - 1:  # The other tokens are not needed any more.
            hidden = graph.add("Gather", hidden, np.array(0), axis=1)
        hidden = graph.feed_forward(layer, hidden)
    centre = np.loadtxt(model.centre, np.float32).ravel()
    whole = graph.model(graph.add("Sub", graph.norm("final_norm", hidden), centre), len(centre))
    onnx.save(whole, target, save_as_external_data=True, location=f"{target.name}.data")


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, model: GraniteModel, weights: dict[str, NDArray[Any]]) -> None:
        self._model = model
        self._weights = weights
        self._nodes = list[onnx.NodeProto]()
        self._constants = list[onnx.TensorProto]()
        self._names = map("v{}".format, count())
        places = np.arange(MAX_TOKENS)
        self._rotations = {
            theta: [self._constant(wave(_angles(places, theta))) for wave in (np.cos, np.sin)]
            for theta in (model.global_theta, model.local_theta)
        }
        out_of_reach = abs(places[:, None] - places) > _LOCAL_REACH_TOKENS
        length = self.add("Shape", "input_ids", start=1)
        self._local_mask = self.add(
            "Slice",
            np.where(out_of_reach, np.float32(-1e4), np.float32(0))[None, None],
            np.array([0, 0]),
            self.add("Concat", length, length, axis=0),
            np.array([2, 3]),
        )

    def tokens(self) -> str:
        table = self._weights["embeddings.tok_embeddings.weight"]
        blocks = np.split(table, range(_ROWS_PER_BLOCK, len(table), _ROWS_PER_BLOCK))
        rows, scales = zip(*(_rounded(block, _MAX_NUMBER) for block in blocks), strict=True)
        found = self.add("Gather", np.concatenate(rows), "input_ids")
        scale = self.add("Gather", np.concatenate(scales), "input_ids")
        floats = self.add("Mul", self.add("Cast", found, to=onnx.TensorProto.FLOAT), scale)
        return self.norm("embeddings.norm", floats)

    def attention(self, layer: int, hidden: str) -> str:
        name, is_global = f"layers.{layer}.attn", layer % _GLOBAL_EVERY == 0
        normed = self.norm(f"{name}_norm", hidden) if layer else hidden
        query, key, value = self._split(self._linear(f"{name}.Wqkv", normed), 3)
        rotation = self._rotations[
            self._model.global_theta if is_global else self._model.local_theta
        ]
        query, key = (
            self.add("com.microsoft.RotaryEmbedding", one, np.array([0]), *rotation)
            for one in (query, key)
        )
        mask = () if is_global else ("", "", self._local_mask)
        mixed = self.add(
            "com.microsoft.MultiHeadAttention", query, key, value, *mask, num_heads=_HEADS
        )
        return self.add("Add", hidden, self._linear(f"{name}.Wo", mixed))

    def feed_forward(self, layer: int, hidden: str) -> str:
        name = f"layers.{layer}.mlp"
        signal, gate = self._split(self._linear(f"{name}.Wi", self.norm(f"{name}_norm", hidden)), 2)
        if self._model.activation == "gelu":
            active = self.add("Gelu", signal)
        else:
            active = self.add("com.microsoft.QuickGelu", signal, alpha=1.0)  # This is SiLU.
        return self.add("Add", hidden, self._linear(f"{name}.Wo", self.add("Mul", active, gate)))

    def norm(self, name: str, hidden: str) -> str:
        scale = self._weights[f"{name}.weight"].astype(np.float32)
        return self.add("LayerNormalization", hidden, scale, epsilon=_NORM_EPSILON)

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        domain, _, kind = operator.rpartition(".")
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        result = next(self._names)
        self._nodes.append(
            onnx.helper.make_node(kind, names, [result], domain=domain, **attributes)
        )
        return result

    def model(self, result: str, width: int) -> onnx.ModelProto:
        describe = onnx.helper.make_tensor_value_info
        graph = onnx.helper.make_graph(
            self._nodes,
            "granite",
            [describe("input_ids", onnx.TensorProto.INT64, [1, "tokens"])],
            [describe(result, onnx.TensorProto.FLOAT, [1, width])],
            self._constants,
        )
        operators = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid("com.microsoft", 1)]
        return onnx.helper.make_model(graph, opset_imports=operators, ir_version=9)

    def _linear(self, name: str, hidden: str) -> str:
        weights, scales = _rounded(self._weights[f"{name}.weight"], _MAX_WEIGHT)
        step, middle = np.array(1 / _MAX_NUMBER, np.float32), np.array(128, np.uint8)
        largest = self.add("ReduceMax", self.add("Abs", hidden), np.array([-1]))
        rounded = self.add("QuantizeLinear", self.add("Div", hidden, largest), step, middle)
        product = self.add(
            "com.microsoft.MatMulIntegerToFloat", rounded, weights.T, step, scales.ravel(), middle
        )
        return self.add("Mul", product, largest)

    def _split(self, hidden: str, parts: int) -> list[str]:
        results = [next(self._names) for _ in range(parts)]
        self._nodes.append(
            onnx.helper.make_node("Split", [hidden], results, axis=-1, num_outputs=parts)
        )
        return results

    def _constant(self, values: NDArray[Any]) -> str:
        self._constants.append(onnx.numpy_helper.from_array(values, next(self._names)))
        return self._constants[-1].name


def _angles(places: NDArray[np.intp], theta: int) -> NDArray[np.float32]:
    speeds = theta ** (-np.arange(0, _HEAD_WIDTH, 2) / _HEAD_WIDTH)
    return np.outer(places, speeds).astype(np.float32)


def _rounded(rows: NDArray[Any], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Integers up to `largest`, and for each row the scale that turns them back."""
    floats = rows.astype(np.float32)
    scales = np.maximum(abs(floats).max(axis=1, keepdims=True), 1e-9) / largest
    return np.rint(floats / scales).astype(np.int8), scales
