"""Generation in a batch that loses each response as it ends and takes in waiting ones."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from aha_plugin.backend.guessing import Guesser
from aha_plugin.backend.response import Response
from aha_plugin.backend.writer import Writer
from analyzer.model.attention import Feed, SlotCache
from analyzer.model.cpu_linear import prepacked_weights
from analyzer.model.packed import forward, packed_attention, pass_tokens, shared_prefix

# Closing the gaps copies the cache, so it waits until this share of the slots is free.
REFILL_SHARE = 1 / 8
# A response with a guess attends by itself, and on an accelerator each further call holds up all the others.
ACCELERATOR_GUESSING_ROWS = 4


class _Slot:
    def __init__(self, response: Response) -> None:
        self.response = response
        self.guesser = Guesser(response)
        self.cached = 0  # tokens of the response whose keys and values the slot holds


@dataclass(frozen=True)
class _Ready:
    """A response whose last token is in the pass, followed by a guess that may be empty."""

    response: Response
    guess: Sequence[int]
    first_row: int  # of the logits


def generate(model: Any, responses: Sequence[Response], writer: Writer, size: int) -> None:
    """Write the responses to their ends, at most `size` at a time."""
    waiting = deque(responses)
    cache = SlotCache(size, max(len(r.request.prompt) + r.request.budget for r in responses))
    slots: list[_Slot] = []
    with packed_attention(model), prepacked_weights(model):
        while (running := sum(slot.response.finish_reason is None for slot in slots)) or waiting:
            if (size if waiting else len(slots)) - running >= max(len(slots) * REFILL_SHARE, 1):
                slots = _close_gaps(slots, cache)
                slots += [_Slot(waiting.popleft()) for _ in range(min(size - running, len(waiting)))]
                running = cache.slots = len(slots)
            guessing = model.device.type == "cpu" or running <= ACCELERATOR_GUESSING_ROWS
            _run_pass(model, cache, slots, writer, guessing_among=running if guessing else None)


@torch.inference_mode()
def _close_gaps(slots: list[_Slot], cache: SlotCache) -> list[_Slot]:
    """Move the running responses to the front, in order of age, so that neighbours are alike in length."""
    running = [(index, slot) for index, slot in enumerate(slots) if slot.response.finish_reason is None]
    for target, (source, slot) in enumerate(running):
        if source != target:
            cache.move(source, target, slot.cached)
    return [slot for _, slot in running]


@torch.inference_mode()
def _run_pass(
    model: Any, cache: SlotCache, slots: list[_Slot], writer: Writer, guessing_among: int | None
) -> None:
    steps, chunks = _plan(slots, pass_tokens(model), guessing_among)
    ready: list[_Ready] = []
    keep: list[int] = []
    fed = 0
    for feed in (*steps, *chunks):
        fed += len(feed.tokens)
        response = slots[feed.slot].response
        if feed.end >= len(response):
            guess = feed.tokens[len(response) - feed.start :]
            ready.append(_Ready(response, guess, len(keep)))
            keep += range(fed - len(guess) - 1, fed)
    logits = forward(model, cache, steps, chunks, logits_to_keep=keep).logits[0]
    _write(ready, logits, writer)
    for slot in slots:
        # Drops what was guessed wrongly, or taken back by an intervention.
        slot.cached = min(slot.cached, len(slot.response) - 1)


def _write(ready: list[_Ready], logits: Tensor, writer: Writer) -> None:
    """One token for every response, and one more for each guessed token that turns out to be it."""
    depth = 0
    while ready:
        responses = [entry.response for entry in ready]
        lengths = list(map(len, responses))
        rows = logits if len(ready) == len(logits) else logits[[entry.first_row + depth for entry in ready]]
        tokens = writer.extend(responses, rows)
        ready = [
            entry
            for entry, token, length in zip(ready, tokens, lengths, strict=True)
            if token in entry.guess[depth : depth + 1]
            and len(entry.response) > length
            and not entry.response.finish_reason
        ]
        depth += 1


def _plan(slots: list[_Slot], room: int, guessing_among: int | None) -> tuple[list[Feed], list[Feed]]:
    """The last token of each response under way, and up to `room` tokens of the prompts still to be read."""
    steps: list[Feed] = []
    chunks: list[Feed] = []
    for index, slot in enumerate(slots):
        response = slot.response
        if response.finish_reason is not None:
            continue
        if slot.cached == len(response) - 1:
            guess = slot.guesser.guess(guessing_among) if guessing_among else []
            feed = Feed(index, slot.cached, [(response.spelling.ids or response.request.prompt)[-1], *guess])
            (chunks if guess else steps).append(feed)
            slot.cached = feed.end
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
