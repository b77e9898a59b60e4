"""Choosing tokens: the distribution of transformers' sampler, without sorting the vocabulary."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from analyzer.errors import AhaError


@dataclass(frozen=True)
class Sampling:
    """Settings under transformers' names, applied in this order. Temperature 0 is greedy."""

    repetition_penalty: float = 1.0
    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0

    def __post_init__(self) -> None:
        in_range = self.temperature >= 0 and 0 <= self.top_p <= 1 and 0 <= self.min_p <= 1
        if not in_range or self.repetition_penalty <= 0:
            raise AhaError(f"A value in --gen_kwargs is out of range: {self}.")


def penalize(logits: Tensor, seen: Sequence[int], penalty: float) -> None:
    """Make the tokens already seen less likely, in place, in one row of logits."""
    ids = torch.tensor(seen, device=logits.device)
    old = logits[ids]
    logits[ids] = torch.where(old < 0, old * penalty, old / penalty)


def sample(logits: Tensor, sampling: Sampling, uniform: Callable[[int, int], float]) -> list[int]:
    """One token a row. `uniform(row, attempt)` gives that row's random numbers, in [0, 1).

    Top-p and min-p keep the most probable tokens. So we draw from all tokens, and draw again if the token is
    not among those kept, leaving out every token that is no more probable than it. No kept token is ever left
    out, which makes this exact for a nucleus of any size; at top-p 0.95, one draw in twenty is repeated.
    """
    if sampling.temperature == 0:
        return logits.argmax(-1).tolist()
    logits = logits / sampling.temperature
    if 0 < sampling.top_k < logits.shape[1]:
        logits.masked_fill_(logits < logits.topk(sampling.top_k).values[:, -1:], -math.inf)
    probs = logits.softmax(-1)
    floor = probs.amax(-1, keepdim=True) * sampling.min_p
    chosen = [0] * len(probs)
    rows = list(range(len(probs)))
    attempt = 0
    while rows:
        cumulative = probs.cumsum(-1)
        # In (0, 1], so that rounding can never land on a token of probability zero.
        draws = torch.tensor([[1 - uniform(row, attempt)] for row in rows], device=probs.device)
        tokens = torch.searchsorted(cumulative, draws * cumulative[:, -1:]).clamp_(max=probs.shape[1] - 1)
        drawn = probs.gather(1, tokens)
        probs.masked_fill_(probs <= drawn, 0)
        mass_above = probs.sum(-1, keepdim=True)
        outside = (mass_above >= sampling.top_p) & (mass_above > 0) if sampling.top_p < 1 else False
        again = ((drawn < floor) | outside)[:, 0]
        for row, token in zip(rows, tokens[:, 0].tolist(), strict=True):
            chosen[row] = token
        rows = [row for row, repeat in zip(rows, again.tolist(), strict=True) if repeat]
        probs, floor = probs[again], floor[again]
        attempt += 1
    return chosen
