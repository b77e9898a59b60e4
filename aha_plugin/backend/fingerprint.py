"""Telling one loaded model from every other, so that saved responses are never served for the wrong one."""

from typing import Any

import torch
from torch import Tensor

from analyzer.store import key_of

SAMPLED_VALUES = 256
PROBE_TOKENS = 8
# Summing widens the integers, so a large tensor is summed a piece at a time.
PIECE = 2**22


def fingerprint(model: Any, tokenizer: Any) -> str:
    """From the weights themselves: a name says nothing of a folder that training writes over."""
    weights = [
        (name, _digest(tensor)) for name, tensor in model.state_dict().items() if torch.is_tensor(tensor)
    ]
    scaling = [
        module.scaling for module in model.modules() if isinstance(getattr(module, "scaling", 0), dict)
    ]
    config = {key: value for key, value in model.config.to_dict().items() if key != "_name_or_path"}
    # Weights that accelerate keeps on disk cannot be read here.
    offloaded = model.name_or_path if any(parameter.is_meta for parameter in model.parameters()) else None
    return key_of(weights, scaling, repr(config), offloaded, sorted(tokenizer.get_vocab().items()))


def behaviour(model: Any) -> tuple[object, ...]:
    """For a model that a caller made, which may have hooks or a choice of adapters that no weight shows."""
    with torch.inference_mode():
        return _digest(model(torch.arange(PROBE_TOKENS, device=model.device)[None]).logits)


def _digest(tensor: Tensor) -> tuple[object, ...]:
    """The sum of the bit patterns shows any changed value, and a sample shows values that changed places."""
    if tensor.is_meta:
        return tuple(tensor.shape)
    values = tensor.detach().flatten()
    bits = values.view({1: torch.uint8, 2: torch.int16}.get(values.element_size(), torch.int32))
    total = sum(int(piece.sum()) for piece in bits.split(PIECE))
    return str(tensor.dtype), tuple(tensor.shape), total, bits[:: len(bits) // SAMPLED_VALUES + 1].tolist()
