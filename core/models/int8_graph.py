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
# How like a token is to the nearest of a pair's other text, from unrelated to the same.
ECHO_STEPS = (0.15, 0.22, 0.3, 0.4, 0.5, 0.65, 0.99)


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

    def layers(self, x: str, numbers: range, config: dict[str, Any]) -> str:
        epsilon, head_count = config["layer_norm_eps"], config["num_attention_heads"]
        for number in numbers:
            layer = f"encoder.layer.{number}"
            heads = self.int8_dense(x, *(f"{layer}.attention.self.{name}" for name in ("query", "key", "value")))
            attended = self.op("MultiHeadAttention", *heads, num_heads=head_count, domain=RUNTIME_OPS)
            [attended] = self.int8_dense(attended, f"{layer}.attention.output.dense")
            x = self.add_and_norm(attended, x, f"{layer}.attention.output", epsilon)
            [wide] = self.int8_dense(x, f"{layer}.intermediate.dense")
            [narrow] = self.int8_dense(self.op("Gelu", wide, domain=RUNTIME_OPS), f"{layer}.output.dense")
            x = self.add_and_norm(narrow, x, f"{layer}.output", epsilon)
        return x

    def echoes(self, word: str, side: str) -> str:
        """For each token, the number of ECHO_STEPS that it passes. A small model would miss that 9,000 is not 9,500."""
        table = self.weights["embeddings.word_embeddings.weight"]
        units = self.op("LpNormalization", self.op("Sub", word, self.constant(table.mean(axis=0))))
        likeness = self.op("MatMul", units, self.op("Transpose", units, perm=[0, 2, 1]))
        same_side = self.op("Equal", *(self.op("Unsqueeze", side, self.constant([axis])) for axis in (1, 2)))
        across = self.op("Where", same_side, self.constant(np.float32(-1)), likeness)
        passed = self.op(
            "Greater",
            self.op("ReduceMax", across, self.constant([-1])),
            self.constant(np.array(ECHO_STEPS, np.float32)),
        )
        return self.op("ReduceSum", self.op("Cast", passed, to=TensorProto.INT64), self.constant([-1]), keepdims=0)

    def adapt(self, adapter: dict[str, Any]) -> None:
        """Merge low-rank changes into the weights that are used from now on, and add the adapter's own."""
        self.weights |= adapter
        for layer in (name.removesuffix(".down") for name in adapter if name.endswith(".down")):
            self.weights[f"{layer}.weight"] += adapter[f"{layer}.up"] @ adapter[f"{layer}.down"]


def build_graph(weights: Path, config: dict[str, Any], adapter: dict[str, Any] | None = None) -> bytes:
    """A graph from token ids to their vectors or, if the checkpoint has a classifier, to its logits.

    With an adapter it gives the adapted vectors. One of all layers also reads which tokens the two texts of a pair
    share. One that leaves the lower layers alone is a branch on them, and reads each token's case. If that has token
    labels, the graph gives those too, and the checkpoint's own vectors.
    """
    graph, depth = _Graph(weights), config["num_hidden_layers"]
    inputs = {"word": ["batch", "token"], "token_type": ["batch", "token"], "position": ["token"]}
    word, kind, position = (graph.op("Gather", graph.weight(f"embeddings.{n}_embeddings.weight"), n) for n in inputs)
    x = graph.add_and_norm(graph.op("Add", word, kind), position, "embeddings", config["layer_norm_eps"])

    if adapter is None:
        outputs = [graph.layers(x, range(depth), config)]
        if "classifier.weight" in graph.weights:
            first = graph.op("Gather", outputs[0], graph.constant(0), axis=1)
            outputs = [graph.dense(graph.op("Tanh", graph.dense(first, "pooler.dense")), "classifier")]
    elif shared := min(int(name.split(".")[2]) for name in adapter if name.endswith(".down")):
        x = graph.layers(x, range(shared), config)
        unadapted = graph.layers(x, range(shared, depth), config) if "tags.weight" in adapter else None
        graph.adapt(adapter)
        inputs["case"] = ["batch", "token"]
        cased = graph.op("Add", x, graph.op("Gather", graph.weight("case.weight"), "case"))
        outputs = [graph.layers(cased, range(shared, depth), config)]
        outputs += [*graph.int8_dense(outputs[0], "tags"), unadapted] if unadapted else []
    else:
        graph.adapt(adapter)
        x = graph.op("Add", x, graph.op("Gather", graph.weight("echo.weight"), graph.echoes(word, "token_type")))
        outputs = [graph.layers(x, range(depth), config)]

    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "bert",
            [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME_OPS, 1)],
        ir_version=9,
    )
    return bytes(model.SerializeToString())
