"""Running a model's ONNX graph in PyTorch, on a padded batch, so that its architecture is written only once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

FAR = -1e4
# Not cuDNN's, which compiles a kernel for every new length.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_PLAIN: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "Sub": torch.sub,
    "Mul": torch.mul,
    "Abs": torch.abs,
    "Greater": torch.gt,
    "Where": torch.where,
    "MatMul": torch.matmul,
    "Relu": torch.relu,
    "Tanh": torch.tanh,
    "Identity": lambda x: x,
    "Gelu": lambda x, approximate=b"none": functional.gelu(x, approximate=approximate.decode()),
    "QuickGelu": lambda x, alpha: x * torch.sigmoid(alpha * x),
    "Slice": lambda x, _starts, ends, _axes: x[:, : ends[0]],
    "Shape": lambda x: torch.tensor(x.shape),
    "Unsqueeze": lambda x, axes: x.reshape([1 if axis in axes else -1 for axis in range(len(axes) + 1)]),
    "LayerNormalization": lambda x, scale, shift=None, *, epsilon: torch.layer_norm(
        x, scale.shape, scale, shift, epsilon
    ),
}


class TorchGraph:
    def __init__(self, path: Path, device: str, dtype: torch.dtype) -> None:
        graph, self.device = onnx.load(path).graph, device
        # Whole numbers stay on the CPU, where reading one does not wait for the GPU.
        arrays = {given.name: torch.tensor(onnx.numpy_helper.to_array(given)) for given in graph.initializer}
        self._constants = {name: x.to(device, dtype) if x.is_floating_point() else x for name, x in arrays.items()}
        self._output = graph.output[0].name
        last_use = {name: node.output[0] for node in graph.node for name in node.input}
        self._steps = [
            (
                node.op_type,
                list(node.input),
                {given.name: onnx.helper.get_attribute_value(given) for given in node.attribute},
                node.output[0],
                {name for name in node.input if last_use[name] == node.output[0]},
            )
            for node in graph.node
        ]

    @torch.inference_mode()
    def __call__(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        tokens, lengths = tokens.to(self.device, non_blocking=True), lengths.to(self.device, non_blocking=True)
        values, operators = {**self._constants, "tokens": tokens}, _PLAIN | _Padded(tokens, lengths).operators()
        with sdpa_kernel(_ATTENTION):
            for kind, inputs, attributes, output, spent in self._steps:
                values[output] = operators[kind](*(values[name] for name in inputs), **attributes)
                for name in spent:
                    del values[name]
        return values[self._output].flatten(1).float()


class _Padded:
    """The operators that must know where each text ends."""

    def __init__(self, tokens: Tensor, lengths: Tensor) -> None:
        self._lengths, self._places = lengths, torch.arange(tokens.shape[1], device=tokens.device)
        self._is_padding = self._places >= lengths[:, None]
        self._masks: dict[tuple[int, torch.Size | None], Tensor] = {}

    def operators(self) -> dict[str, Callable[..., Any]]:
        padding, lengths = self._is_padding[..., None], self._lengths[:, None]
        return {
            "Range": lambda _start, limit, _step: self._places[:limit],
            "Gather": self._gather,
            "Attention": self._attend,
            "RotaryEmbedding": _rotate,
            "ReduceMax": lambda x, _: x.masked_fill(padding, -torch.inf).amax(1),
            "ReduceMean": lambda x, _: (x.masked_fill(padding, 0).sum(1, dtype=torch.float32) / lengths).to(x.dtype),
        }

    def _gather(self, x: Tensor, indices: Tensor, axis: int = 0) -> Tensor:
        if axis == 0:
            return x[indices]
        if indices[0] == 0:
            return x.narrow(axis, 0, 1)
        return torch.take_along_dim(x, self._lengths[:, None, None] - 1, 1)

    def _attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, window: Tensor | None = None, **heads: int
    ) -> Tensor:
        if (shape := (keys.shape[1], None if window is None else window.shape)) not in self._masks:
            padding = self._is_padding[:, None, None, : keys.shape[1]].to(keys.dtype) * FAR
            self._masks[shape] = padding if window is None else padding + window
        split = [x.reshape(*x.shape[:2], heads["q_num_heads"], -1).transpose(1, 2) for x in (queries, keys, values)]
        attended = functional.scaled_dot_product_attention(split[0], split[1], split[2], self._masks[shape])
        return attended.transpose(1, 2).flatten(2)


def _rotate(x: Tensor, _: Tensor, cosines: Tensor, sines: Tensor, num_heads: int) -> Tensor:
    halves, length = x.reshape(*x.shape[:2], num_heads, 2, -1), x.shape[1]
    signed = torch.stack([-sines[:length], sines[:length]], 1)[:, None]
    return (halves * cosines[:length, None, None]).addcmul_(halves.flip(3), signed).flatten(2)
