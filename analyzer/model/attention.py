"""Attention for several sequences laid end to end in one row, over a key-value cache with a slot for each.

Nothing is padded, so the model's other layers work on real tokens only.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# One more attention call costs about as much as reading this many cached tokens in vain.
CPU_CALL_COST = 512
ACCELERATOR_CALL_COST = 32_768
# A CPU computes the masked half of a square too, so queries attend this many at a time.
CPU_QUERY_BLOCK = 256
# Growing by half keeps all copying within three times the final size.
GROWTH = 1.5
SMALLEST_CAPACITY = 256


@dataclass(frozen=True)
class Feed:
    """Tokens to append to a slot, after the first `start` tokens that it holds."""

    slot: int
    start: int
    tokens: Sequence[int]
    source: int | None = None  # another slot, from which those first tokens are copied

    @property
    def end(self) -> int:
        return self.start + len(self.tokens)


class SlotCache:
    """For each layer, a tensor [keys and values, slot, head, position, width] that grows on demand."""

    def __init__(self, slots: int, longest: int) -> None:
        self.slots = slots  # may be lowered, when no more will be needed
        self._longest = longest
        self._layers: dict[int, Tensor] = {}

    def layer(self, index: int, key: Tensor, length: int) -> Tensor:
        old = self._layers.get(index)
        if old is not None and old.shape[3] >= length:
            return old
        capacity = min(max(int(length * GROWTH), SMALLEST_CAPACITY), self._longest)
        # Zeros, because a masked position is still multiplied, and a stray NaN would spread.
        new = self._layers[index] = key.new_zeros(2, self.slots, key.shape[1], capacity, key.shape[3])
        if old is not None:
            new[:, :, :, : old.shape[3]] = old[:, : self.slots]
        return new

    def move(self, source: int, target: int, length: int) -> None:
        for layer in self._layers.values():
            layer[:, target, :, :length] = layer[:, source, :, :length]


def similar_length_runs(steps: Sequence[Feed], call_cost: int) -> list[tuple[int, int, int]]:
    """Cover the slots with (first, last + 1, length) rectangles, none wasting more than a call costs."""
    runs: list[tuple[int, int, int]] = []
    useful = 0
    for step in steps:
        if runs:
            first, _, length = runs[-1]
            length = max(length, step.end)
            if (step.slot + 1 - first) * length - useful - step.end <= call_cost:
                runs[-1] = (first, step.slot + 1, length)
                useful += step.end
                continue
        runs.append((step.slot, step.slot + 1, step.end))
        useful = step.end
    return runs


class PackedAttention:
    """The attention of one forward pass.

    `steps` are single tokens, in rising order of slot, and attend together. `chunks` follow, and are handled
    strictly in turn: a later one may copy from an earlier one's slot, or write over it.
    """

    def __init__(self, slots: SlotCache, steps: Sequence[Feed], chunks: Sequence[Feed]) -> None:
        self._slots, self._steps, self._chunks = slots, steps, chunks
        self._length = max(feed.end for feed in (*steps, *chunks))
        # Layers differ at most in their device and window, so these are built once or twice a pass.
        self._step_layout = cache(partial(_lay_out_steps, steps))
        self._chunk_blocks = cache(partial(_lay_out_chunks, chunks))

    def __call__(
        self,
        layer: int,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        *,
        scale: float | None,
        window: int | None,
        softcap: float | None,
    ) -> Tensor:
        """Takes [1, head, token, width] and returns [1, token, head, width], as transformers does."""
        cached = self._slots.layer(layer, key, self._length)
        keys, values = cached.unbind()
        # [token, key head, query heads that share it, width]
        query = query[0].transpose(0, 1).unflatten(1, (key.shape[1], -1))
        key, value = key[0], value[0].to(key.dtype)  # they differ under mixed precision
        output = query.new_empty(query.shape)
        done = len(self._steps)
        if done:
            slots, positions, runs = self._step_layout(query.device, query.dtype, window)
            keys[slots, :, positions] = key[:, :done].transpose(0, 1)
            values[slots, :, positions] = value[:, :done].transpose(0, 1)
            by_slot = query.new_zeros(self._steps[-1].slot + 1, *query.shape[1:])
            by_slot[slots] = query[:done]
            for rows, seen, mask in runs:
                visible = keys[rows, :, seen], values[rows, :, seen]
                by_slot[rows] = _attend(by_slot[rows], *visible, mask, scale, softcap)
            output[:done] = by_slot[slots]
        all_blocks = self._chunk_blocks(query.device, query.dtype, window, query.shape[2])
        for chunk, blocks in zip(self._chunks, all_blocks, strict=True):
            new = slice(done, done + len(chunk.tokens))
            if chunk.source is not None:
                cached[:, chunk.slot, :, : chunk.start] = cached[:, chunk.source, :, : chunk.start]
            keys[chunk.slot, :, chunk.start : chunk.end] = key[:, new]
            values[chunk.slot, :, chunk.start : chunk.end] = value[:, new]
            for size, seen, mask in blocks:
                tokens = slice(done, done := done + size)
                # The heads that share keys count as further queries, so the keys are read once for all.
                folded = query[None, tokens].transpose(1, 2).flatten(2, 3)
                visible = keys[chunk.slot, None, :, seen], values[chunk.slot, None, :, seen]
                attended = _attend(folded, *visible, mask, scale, softcap)
                output[tokens] = attended[0].unflatten(1, (size, -1)).transpose(0, 1)
        return output.flatten(1, 2)[None]


def _lay_out_steps(
    steps: Sequence[Feed], device: torch.device, dtype: torch.dtype, window: int | None
) -> tuple[Tensor, Tensor, list[tuple[slice, slice, Tensor]]]:
    slots, positions = torch.tensor([(step.slot, step.start) for step in steps], device=device).T
    position_of = {step.slot: step.start for step in steps}
    call_cost = CPU_CALL_COST if device.type == "cpu" else ACCELERATOR_CALL_COST
    runs = []
    for first, stop, length in similar_length_runs(steps, call_cost):
        # An empty slot inside a run attends like the longest, and its output is dropped.
        run_positions = [position_of.get(slot, length - 1) for slot in range(first, stop)]
        seen, mask = _visible(run_positions, window, device, dtype)
        runs.append((slice(first, stop), seen, mask[:, None, None]))
    return slots, positions, runs


def _lay_out_chunks(
    chunks: Sequence[Feed], device: torch.device, dtype: torch.dtype, window: int | None, sharing: int
) -> list[list[tuple[int, slice, Tensor]]]:
    """For each block of each chunk: its tokens, what it sees, and a mask with `sharing` rows a token."""
    step = CPU_QUERY_BLOCK if device.type == "cpu" else sys.maxsize

    def block(positions: range) -> tuple[int, slice, Tensor]:
        rows = [position for position in positions for _ in range(sharing)]
        return len(positions), *_visible(rows, window, device, dtype)

    return [
        [block(range(first, min(first + step, chunk.end))) for first in range(chunk.start, chunk.end, step)]
        for chunk in chunks
    ]


def _visible(
    positions: Sequence[int], window: int | None, device: torch.device, dtype: torch.dtype
) -> tuple[slice, Tensor]:
    """The cached positions that any of these queries sees, and an additive mask over them."""
    first, stop = max(min(positions) - window + 1, 0) if window else 0, max(positions) + 1
    queries, keys = torch.tensor(positions, device=device)[:, None], torch.arange(first, stop, device=device)
    hidden = (keys > queries) | (keys <= queries - window) if window else keys > queries
    mask = torch.zeros(hidden.shape, dtype=dtype, device=device)
    return slice(first, stop), mask.masked_fill_(hidden, -math.inf)


def _attend(
    query: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float | None, softcap: float | None
) -> Tensor:
    if softcap is None:
        return scaled_dot_product_attention(query, keys, values, attn_mask=mask, scale=scale)
    scores = query @ keys.mT * (scale or query.shape[-1] ** -0.5)
    weights = (torch.tanh(scores / softcap) * softcap + mask).softmax(-1, dtype=torch.float32)
    return weights.to(values.dtype) @ values
