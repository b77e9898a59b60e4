"""Generation for any other architecture: transformers' own loop, with our sampling and scores inside it."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import LogitsProcessorList, StoppingCriteriaList

from aha_plugin.backend.response import Response
from aha_plugin.backend.writer import Writer
from aha_plugin.generation_config import neutralizers
from analyzer.model.packed import depends_on_length
from analyzer.model.tokenization import window_of


def generate(model: Any, responses: Sequence[Response], writer: Writer, size: int) -> None:
    """Write the responses to their ends, at most `size` at a time."""
    size = 1 if depends_on_length(model) else size
    while batch := [response for response in responses if response.finish_reason is None][:size]:
        _run_batch(model, batch, writer)


def _run_batch(model: Any, batch: list[Response], writer: Writer) -> None:
    """Generate until half of the batch has ended. A new batch has to read the others again."""
    width = max(map(len, batch))
    padding = torch.tensor([[width - len(response)] for response in batch])
    input_ids = torch.tensor([[0] * (width - len(response)) + response.tokens for response in batch])
    steps = max(response.request.budget - len(response.spelling.ids) for response in batch)
    window = window_of(model.config)
    restart = False

    def write(_: Tensor, logits: Tensor) -> Tensor:
        nonlocal restart
        running = {row: len(response) for row, response in enumerate(batch) if not response.finish_reason}
        rows = list(running)
        tokens = torch.zeros(len(batch), 1, dtype=torch.long)
        tokens[rows, 0] = torch.tensor(writer.extend([batch[row] for row in rows], logits[rows]))
        took_back = any(len(batch[row]) <= length for row, length in running.items())
        restart = took_back or 2 * sum(not response.finish_reason for response in batch) <= len(batch)
        return torch.full_like(logits, -math.inf).scatter_(1, tokens.to(logits.device), 0)

    def stop(ids: Tensor, *_: object, **__: object) -> Tensor:
        return torch.full((len(ids),), restart, device=ids.device)

    model.generate(
        input_ids=input_ids.to(model.device),
        attention_mask=(torch.arange(width) >= padding).long().to(model.device),
        # Ended rows are carried along, and must not run out of positions.
        max_new_tokens=max(min(steps, window - width), 1) if window else steps,
        logits_processor=LogitsProcessorList([write]),
        stopping_criteria=StoppingCriteriaList([stop]),
        # The writer must see raw logits, and alone ends a response.
        **neutralizers(model) | {"do_sample": False, "eos_token_id": None, "pad_token_id": 0},
    )
