"""Turns a BERT checkpoint into an ONNX graph with 8-bit matrix products, without loading Torch.

ONNX Runtime's own dynamic quantisation takes one scale for a whole batch, so a sentence's vector shifts with its
neighbours, enough to flip a decision between two imports. This graph takes one scale for each token instead. It has
no attention mask, because its batches hold texts of equal length.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

RUNTIME_OPS = "com.microsoft"
ACTIVATION_STEPS = 127
# Weights get seven bits: without VNNI, x86 adds pairs of 8-bit products in 16 bits, which would overflow.
WEIGHT_STEPS = 63


class _Graph:
    def __init__(self, weights: Path) -> None:
        self.weights = {name.removeprefix("bert."): w.astype(np.float32) for name, w in load_file(weights).items()}
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def dense(self, x: str, layer: str) -> str:
        transposed = self.constant(self.weights[f"{layer}.weight"].T)
        return self.op("Add", self.op("MatMul", x, transposed), self.weight(f"{layer}.bias"))

    def int8_dense(self, x: str, *layers: str) -> list[str]:
        """Each layer applied to `x`, which is quantised once for all of them."""
        step, zero = self.constant(np.float32(1 / ACTIVATION_STEPS)), self.constant(np.uint8(128))
        peak = self.op("ReduceMax", self.op("Abs", x), self.constant([-1]))
        quantised = self.op("QuantizeLinear", self.op("Div", x, peak), step, zero)
        outputs = []
        for layer in layers:
            weight = self.weights[f"{layer}.weight"].T
            scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / WEIGHT_STEPS
            steps = self.constant(np.round(weight / scale).astype(np.int8))
            product = self.op(
                "MatMulIntegerToFloat", quantised, steps, step, self.constant(scale), zero, domain=RUNTIME_OPS
            )
            outputs.append(self.op("Add", self.op("Mul", product, peak), self.weight(f"{layer}.bias")))
        return outputs

    def add_and_norm(self, x: str, y: str, block: str, epsilon: float) -> str:
        scale, bias = self.weight(f"{block}.LayerNorm.weight"), self.weight(f"{block}.LayerNorm.bias")
        return self.op("LayerNormalization", self.op("Add", x, y), scale, bias, epsilon=epsilon)


def build_graph(weights: Path, config: dict[str, Any]) -> bytes:
    """A graph from token ids to their vectors or, if the checkpoint has a classifier, to its logits."""
    graph, epsilon = _Graph(weights), config["layer_norm_eps"]
    inputs = {"word": ["batch", "token"], "token_type": ["batch", "token"], "position": ["token"]}
    word, kind, position = (graph.op("Gather", graph.weight(f"embeddings.{n}_embeddings.weight"), n) for n in inputs)
    x = graph.add_and_norm(graph.op("Add", word, kind), position, "embeddings", epsilon)

    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        heads = graph.int8_dense(x, *(f"{layer}.attention.self.{name}" for name in ("query", "key", "value")))
        attended = graph.op("MultiHeadAttention", *heads, num_heads=config["num_attention_heads"], domain=RUNTIME_OPS)
        [attended] = graph.int8_dense(attended, f"{layer}.attention.output.dense")
        x = graph.add_and_norm(attended, x, f"{layer}.attention.output", epsilon)
        [wide] = graph.int8_dense(x, f"{layer}.intermediate.dense")
        [narrow] = graph.int8_dense(graph.op("Gelu", wide, domain=RUNTIME_OPS), f"{layer}.output.dense")
        x = graph.add_and_norm(narrow, x, f"{layer}.output", epsilon)

    if "classifier.weight" in graph.weights:
        first = graph.op("Gather", x, graph.constant(0), axis=1)
        x = graph.dense(graph.op("Tanh", graph.dense(first, "pooler.dense")), "classifier")

    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "bert",
            [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(x, TensorProto.FLOAT, None)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_OPS, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())
