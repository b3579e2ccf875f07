"""Building blocks for an ONNX graph that encodes one unpadded text."""

from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

Arithmetic = Literal["fp32", "int8", "int8-blocks", "padded"]
"""`int8` scales a layer's whole input at once. `int8-blocks` scales it in blocks: slower, but closer to fp32.

`padded` is fp32 in the operators that `TorchGraph` can run on a batch.
"""

RUNTIME_DOMAIN = "com.microsoft"
BLOCK = 128


class Graph:
    """Collects nodes and weights. Values are referred to by name; arrays become constants."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        self.arithmetic = arithmetic
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array, order="C"), name))
        return name

    def op(self, kind: str, *inputs: str | Array | None, **attributes: Any) -> str:
        names = ["" if x is None else x if isinstance(x, str) else self.constant(x) for x in inputs]
        while not names[-1]:  # a trailing empty input can crash ONNX Runtime
            names.pop()
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def fused(self, kind: str, *inputs: str | Array | None, **attributes: Any) -> str:
        """One of ONNX Runtime's own operators."""
        return self.op(kind, *inputs, domain=RUNTIME_DOMAIN, **attributes)

    def length(self, x: str) -> str:
        return self.op("Gather", self.op("Shape", x), np.array(1))

    def count(self, limit: str) -> str:
        return self.op("Range", np.array(0), limit, np.array(1))

    def positions(self, x: str) -> str:
        return self.count(self.length(x))

    def first(self, x: str, tokens: int) -> str:
        return self.op("Slice", x, np.array([0]), np.array([tokens]), np.array([1]))

    def lookup(self, table: Array, indices: str) -> str:
        """Rows of an embedding table. Half precision halves the file that a cold start must read."""
        if self.arithmetic in ("fp32", "padded"):
            return self.op("Gather", table, indices)
        return self.op("Cast", self.op("Gather", table.astype(np.float16), indices), to=TensorProto.FLOAT)

    def token(self, x: str, index: int) -> str:
        return self.op("Gather", x, np.array([index]), axis=1)

    def norm(self, x: str, scale: Array, shift: Array | None, epsilon: float) -> str:
        return self.op("LayerNormalization", x, scale, shift, epsilon=epsilon)

    def add_norm(self, x: str, y: str, scale: Array, shift: Array | None, epsilon: float) -> tuple[str, str]:
        """The sum of `x` and `y`, normalised and plain. The fused operator for this is five times slower."""
        total = self.op("Add", x, y)
        return self.norm(total, scale, shift, epsilon), total

    def attend(self, queries: str, keys: str, values: str, heads: int, mask: str | None = None) -> str:
        return self.op("Attention", queries, keys, values, mask, q_num_heads=heads, kv_num_heads=heads)

    def linear(self, x: str, weight: Array, bias: Array | None = None) -> str:
        """`x @ weight.T + bias`, in this graph's arithmetic."""
        rows, columns = weight.shape
        if self.arithmetic == "int8":
            levels, scales = _quantise(weight, _largest_pair(weight))
            return self.fused("DynamicQuantizeMatMul", x, levels.T, scales.ravel(), None, bias)
        if self.arithmetic == "int8-blocks":
            padded = np.pad(weight, ((0, 0), (0, -columns % BLOCK)))
            levels, scales = _quantise(padded.reshape(rows, -1, BLOCK))
            unsigned = (levels.astype(np.int16) + 128).astype(np.uint8)
            shape = {"K": columns, "N": rows, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
            return self.fused("MatMulNBits", x, unsigned, scales.reshape(rows, -1), None, None, bias, **shape)
        product = self.op("MatMul", x, weight.T)
        return product if bias is None else self.op("Add", product, bias)

    def model(self, output: str) -> onnx.ModelProto:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"])],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 23), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=11)


def _largest_pair(weight: Array) -> Array:
    """Without VNNI, two neighbours' products are added in 16 bits, which overflow if their levels sum to over 128."""
    sums = np.add.reduceat(weight, np.arange(0, weight.shape[-1], 2), axis=-1)
    return np.asarray(np.abs(sums).max(axis=-1, keepdims=True))


def _quantise(weight: Array, least_range: Array | float = 0) -> tuple[Array, Array]:
    """Symmetric 8-bit levels, with a scale for each run along the last axis."""
    scales = np.maximum(np.abs(weight).max(axis=-1, keepdims=True), least_range).clip(1e-12) / 127
    return np.rint(weight / scales).astype(np.int8), scales.astype(np.float32)
