"""Faster float32 linear layers on x86 processors.

A matrix library rearranges the weights for its kernel on every call, which costs more than the product itself
when there are few tokens. oneDNN can do that once. These are the operators that `torch.compile` uses for it.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

# The number of tokens that oneDNN lays the weights out for; the layout serves any other number too.
TYPICAL_TOKENS = 64


@contextmanager
def prepacked_weights(model: Any) -> Iterator[None]:
    """Hold the model's linear weights in oneDNN's layout, and restore them bit for bit afterwards."""
    with ExitStack() as restore:
        if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX"):
            embeddings = model.get_input_embeddings().weight
            for layer in filter(_is_plain_cpu_linear, model.modules()):
                tied = layer.weight.data_ptr() == embeddings.data_ptr()
                restore.enter_context(_prepacked(layer, keep_original=tied))
        yield


def _is_plain_cpu_linear(layer: nn.Module) -> bool:
    # A layer with a `forward` of its own is being moved between devices by accelerate.
    if type(layer) is not nn.Linear or "forward" in vars(layer):
        return False
    weight = layer.weight
    return type(weight) is nn.Parameter and weight.is_cpu and weight.dtype == torch.float32


@contextmanager
def _prepacked(layer: Any, *, keep_original: bool) -> Iterator[None]:
    packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.data, TYPICAL_TOKENS)
    bias = layer.bias

    def forward(inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, "none", [], "")

    try:
        layer.forward = forward
        if not keep_original:
            layer.weight.data = torch.empty(0)  # or the model would need twice its memory
        yield
    finally:
        del layer.forward
        if not keep_original:
            layer.weight.data = packed.to_dense()
