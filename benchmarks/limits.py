"""The time that a model's matrix products alone would take at this machine's best rate."""

from typing import Any

from benchmarks.timing import seconds

SIDE = 2048


def product_seconds(model: Any, *, tokens: int, predicted: int, attended: int) -> float:
    """`tokens` pass the layers, `predicted` of them the output head; `attended` counts query-key pairs."""
    import torch

    matrix = torch.randn(SIDE, SIDE, device=model.device, dtype=model.dtype)
    rate = 2 * SIDE**3 / seconds(lambda: float((matrix @ matrix)[0, 0]), repeats=10)
    head = model.get_output_embeddings().weight.numel()
    layers = model.get_decoder().num_parameters(exclude_embeddings=True)
    attention = 2 * model.config.hidden_size * model.config.num_hidden_layers
    return 2 * (tokens * layers + predicted * head + attended * attention) / rate
