"""A model reading given tokens: the logits along a response, and the hidden states at a prompt's end."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor

from analyzer.model.attention import Feed, SlotCache
from analyzer.model.cpu_linear import prepacked_weights
from analyzer.model.packed import can_pack, forward, packed_attention, pass_tokens, shared_prefix

Tokens = Sequence[int]

# Rearranging the weights takes as long as reading some 700 tokens, and saves about a tenth on each.
PREPACKING_TOKENS = 8192
# glibc hands large blocks back to the system, to be faulted in again at every layer, until a process has
# freed one this large. That took a fifth of a pass.
LARGEST_REUSED_BLOCK = 31 * 2**20


@torch.inference_mode()
def logits_along(
    model: Any, sequences: Sequence[Tokens], firsts: Sequence[int]
) -> Iterator[tuple[int, int, Tensor]]:
    """The logits at each sequence's positions from its `first` on, as (sequence, position, rows).

    The pieces of a sequence come in order and are of bounded size, however long it is.
    """
    if not can_pack(model):
        for index, (tokens, first) in enumerate(zip(sequences, firsts, strict=True)):
            for position, logits in _unpacked_logits(model, tokens, first):
                yield index, position, logits
        return
    with _packed(model, sequences) as cache:
        for chunks in _passes(sequences, firsts, pass_tokens(model)):
            keep: list[int] = []
            pieces, fed = [], 0
            for index, chunk in chunks:
                fed += len(chunk.tokens)
                if (rows := chunk.end - max(chunk.start, firsts[index])) > 0:
                    pieces.append((index, chunk.end - rows, slice(len(keep), len(keep) + rows)))
                    keep += range(fed - rows, fed)
            feeds = [chunk for _, chunk in chunks]
            logits = forward(model, cache, [], feeds, logits_to_keep=keep).logits[0]
            for index, position, kept in pieces:
                yield index, position, logits[kept]


@torch.inference_mode()
def last_states(model: Any, prompts: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
    """Each prompt's index and its hidden states at its last token, [layers + 1, width], in float32."""
    if not can_pack(model):
        for index, tokens in enumerate(prompts):
            output = model(torch.tensor([tokens], device=model.device), output_hidden_states=True)
            yield index, _states_at(output, [-1])[0]
        return
    with _packed(model, prompts) as cache:
        for chunks in _passes(prompts, [len(tokens) - 1 for tokens in prompts], pass_tokens(model)):
            ended, fed = {}, 0
            for index, chunk in chunks:
                fed += len(chunk.tokens)
                if chunk.end == len(prompts[index]):
                    ended[index] = fed - 1
            feeds = [chunk for _, chunk in chunks]
            output = forward(model.get_decoder(), cache, [], feeds, output_hidden_states=True)
            yield from zip(ended, _states_at(output, list(ended.values())), strict=True)


def _states_at(output: Any, positions: list[int]) -> Tensor:
    return torch.stack([layer[0, positions].float().cpu() for layer in output.hidden_states], dim=1)


@contextmanager
def _packed(model: Any, sequences: Sequence[Tokens]) -> Iterator[SlotCache]:
    torch.empty(LARGEST_REUSED_BLOCK, dtype=torch.uint8)
    pays = sum(map(len, sequences)) >= PREPACKING_TOKENS
    with packed_attention(model), prepacked_weights(model) if pays else nullcontext():
        yield SlotCache(slots=1, longest=max(map(len, sequences), default=0))


def _passes(
    sequences: Sequence[Tokens], firsts: Sequence[int], size: int
) -> Iterator[list[tuple[int, Feed]]]:
    """Cut the sequences into passes of `size` tokens.

    They follow each other through one slot in sorted order, so each starts where it parts from the last:
    what they share, such as a task's rules, is read once.
    """
    chunks: list[tuple[int, Feed]] = []
    room = size
    previous: Tokens = ()
    for index in sorted(range(len(sequences)), key=lambda index: list(sequences[index])):
        tokens = sequences[index]
        start = min(shared_prefix(tokens, previous), firsts[index])
        while start < len(tokens):
            chunk = Feed(0, start, tokens[start : start + room])
            chunks.append((index, chunk))
            start, room = chunk.end, room - len(chunk.tokens)
            if not room:
                yield chunks
                chunks, room = [], size
        previous = tokens
    if chunks:
        yield chunks


def _unpacked_logits(model: Any, tokens: Tokens, first: int) -> Iterator[tuple[int, Tensor]]:
    """One pass up to the output head, and then the head on a piece at a time.

    Each piece is slipped in at the head during a pass over one token, so that whatever the model does to its
    logits after the head, such as scaling or capping them, is done by the model itself.
    """
    ids = torch.tensor([tokens], device=model.device)
    head = model.get_output_embeddings()
    head_inputs: list[Tensor] = []

    def hold_back(_: Any, arguments: tuple[Tensor]) -> Tensor:
        head_inputs.append(arguments[0])
        return arguments[0][:, :1]

    with head.register_forward_pre_hook(hold_back):
        model(ids, use_cache=False)
    size = pass_tokens(model)
    for position in range(first, len(tokens), size):
        piece = head_inputs[0][:, position : position + size]
        with head.register_forward_pre_hook(lambda *_, piece=piece: piece):
            logits = model(ids[:, :1], use_cache=False).logits[0]
        yield position, logits
