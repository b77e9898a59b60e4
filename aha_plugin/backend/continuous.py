"""Generation in a batch that loses each response as it ends and takes in waiting ones."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from aha_plugin.backend.response import Response
from aha_plugin.backend.writer import Writer
from analyzer.model.attention import Feed, SlotCache
from analyzer.model.cpu_linear import prepacked_weights
from analyzer.model.packed import forward, packed_attention, pass_tokens, shared_prefix

# Closing the gaps copies the cache, so it waits until this share of the slots is free.
REFILL_SHARE = 1 / 8


@dataclass
class _Slot:
    response: Response
    cached: int = 0  # tokens of it whose keys and values the slot holds


def generate(model: Any, responses: Sequence[Response], writer: Writer, size: int) -> None:
    """Write the responses to their ends, at most `size` at a time."""
    waiting = deque(responses)
    cache = SlotCache(size, max(len(r.request.prompt) + r.request.budget for r in responses))
    slots: list[_Slot] = []
    with packed_attention(model), prepacked_weights(model):
        while True:
            running = sum(slot.response.finish_reason is None for slot in slots)
            if not running and not waiting:
                return
            if (size if waiting else len(slots)) - running >= max(len(slots) * REFILL_SHARE, 1):
                slots = _close_gaps(slots, cache)
                slots += [_Slot(waiting.popleft()) for _ in range(min(size - running, len(waiting)))]
            _run_pass(model, cache, slots, writer)


@torch.inference_mode()
def _close_gaps(slots: list[_Slot], cache: SlotCache) -> list[_Slot]:
    """Move the running responses to the front, in order of age, so that neighbours are alike in length."""
    running = [(index, slot) for index, slot in enumerate(slots) if slot.response.finish_reason is None]
    for target, (source, slot) in enumerate(running):
        if source != target:
            cache.move(source, target, slot.cached)
    return [slot for _, slot in running]


@torch.inference_mode()
def _run_pass(model: Any, cache: SlotCache, slots: list[_Slot], writer: Writer) -> None:
    steps, chunks = _plan(slots, pass_tokens(model))
    ready, last_tokens, fed = [], [], 0
    for feed in (*steps, *chunks):
        fed += len(feed.tokens)
        if feed.end == len(response := slots[feed.slot].response):
            ready.append(response)
            last_tokens.append(fed - 1)
    keep = torch.tensor(last_tokens, dtype=torch.long)
    logits = forward(model, cache, steps, chunks, logits_to_keep=keep).logits[0]
    if ready:
        writer.extend(ready, logits)


def _plan(slots: list[_Slot], room: int) -> tuple[list[Feed], list[Feed]]:
    """One token for each response under way, and up to `room` tokens of the prompts still to be read."""
    steps, chunks = [], []
    for index, slot in enumerate(slots):
        response = slot.response
        if response.finish_reason is not None:
            continue
        # An intervention may have taken tokens back.
        last = len(response) - 1
        if slot.cached >= last:
            steps.append(Feed(index, last, (response.spelling.ids or response.request.prompt)[-1:]))
            slot.cached = last + 1
        elif room:
            source = None
            if not slot.cached:
                slot.cached, source = _longest_cached_prefix(response.request.prompt[:-1], slots[:index])
            chunks.append(Feed(index, slot.cached, response.tokens[slot.cached :][:room], source))
            room -= len(chunks[-1].tokens)
            slot.cached = chunks[-1].end
    return steps, chunks


def _longest_cached_prefix(prompt: Sequence[int], slots: list[_Slot]) -> tuple[int, int | None]:
    """How many of the prompt's first tokens another slot has read already, and which slot."""
    lengths = (min(shared_prefix(prompt, slot.response.request.prompt), slot.cached) for slot in slots)
    return max(((length, index) for index, length in enumerate(lengths)), default=(0, None))
