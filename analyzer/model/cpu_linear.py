"""Faster float32 linear layers on x86 processors.

With few tokens, a product spends its time reading the weights and rearranging them for its kernel. oneDNN and
FBGEMM, which come with torch, rearrange them once. FBGEMM also holds them in 16 bits, as nearly every
checkpoint does, and still multiplies and adds in float32.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

# The number of tokens that oneDNN lays the weights out for; the layout serves any other number too.
TYPICAL_TOKENS = 64

# A layer's function, and a way to get its weight back bit for bit.
Packed = tuple[Callable[[Tensor], Tensor], Callable[[], Tensor]]


@contextmanager
def prepacked_weights(model: Any) -> Iterator[None]:
    """Hold the model's linear weights in a kernel's own layout, and restore them afterwards."""
    with ExitStack() as restore:
        is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
        if is_x86 and torch.backends.mkldnn.is_available() and not torch.is_autocast_enabled("cpu"):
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
    bias = None if layer.bias is None else layer.bias.data
    layer.forward, unpack = _fbgemm(layer.weight.data, bias) or _onednn(layer.weight.data, bias)
    try:
        if keep_original:
            del unpack
        else:
            layer.weight.data = torch.empty(0)  # or the model would need twice its memory
        yield
    finally:
        del layer.forward
        if not keep_original:
            layer.weight.data = unpack()


def _fbgemm(weight: Tensor, bias: Tensor | None) -> Packed | None:
    """None unless the weights came from a 16-bit checkpoint.

    float16 holds every bfloat16 value from 2^-17 to 2^15 exactly, and a smaller one to within 3e-8.
    """
    if torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return None
    narrowed = (weight.to(dtype) for dtype in (torch.bfloat16, torch.float16))
    narrow = next((copy for copy in narrowed if torch.equal(copy, weight)), None)
    if narrow is None or max(map(abs, weight.aminmax())) > torch.finfo(torch.float16).max:
        return None
    packed = torch.ops.quantized.linear_prepack_fp16(weight, bias)
    return lambda inputs: torch.ops.quantized.linear_dynamic_fp16(inputs, packed), narrow.float


def _onednn(weight: Tensor, bias: Tensor | None) -> Packed:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_TOKENS)
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(
        inputs, packed, bias, "none", [], ""
    ), packed.to_dense
