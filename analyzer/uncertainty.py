"""From the scores of tokens to those of sentences (§3.2, §4.1)."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analyzer.recording import TokenScores
from analyzer.stats.rasm import rasm
from analyzer.text.measure import TextMetrics

# Tables 3 to 6 show a sentence by this many tokens.
HEAD_TOKENS = 5


def sentence_scores(response: str, text: TextMetrics, scores: TokenScores) -> dict[str, NDArray[Any]]:
    """Columns with a row per sentence; NaN for a sentence in which no token starts.

    `prob` is the arithmetic mean of the probabilities of a sentence's tokens. Entropy, P_A, P_R and RASM are
    those of the distribution that predicted its first token.
    """
    first, stop = _token_ranges(text, scores.starts)
    chosen = ~scores.forced
    counts = _sums(chosen, first, stop)
    known = counts > 0
    # Past the last token stands a blank one, for the sentences that have none.
    at_start = np.where(known, first, len(chosen))
    token_edges = np.append(scores.starts, len(response))

    def mean(values: NDArray[Any]) -> NDArray[np.float32]:
        sums = _sums(np.where(chosen, values, 0), first, stop)
        return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=known).astype(np.float32)

    entropy, p_aha, p_reasoning = (
        np.append(values, np.float32(np.nan))[at_start]
        for values in (scores.entropy, scores.p_aha, scores.p_reasoning)
    )
    opener_token = np.searchsorted(scores.starts, text.opener_starts, side="right") - 1
    has_opener = text.opener_starts < text.ends
    opener_ends = np.minimum(token_edges[opener_token + 1], text.ends)
    first_tokens = [
        sys.intern(response[start:end].strip()) or None
        for start, end in zip(text.opener_starts.tolist(), opener_ends.tolist(), strict=True)
    ]
    return {
        "first_token": np.array(first_tokens, dtype=object),
        "forced": has_opener & np.append(scores.forced, False)[opener_token],
        "prob": mean(np.exp(scores.logprob)),
        "logprob": mean(scores.logprob),
        "entropy": entropy,
        "p_aha": p_aha,
        "p_reasoning": p_reasoning,
        "rasm": rasm(p_aha, p_reasoning).astype(np.float32),
        "head_end": np.minimum(token_edges[np.minimum(first + HEAD_TOKENS, stop)], text.ends).astype(
            np.int32
        ),
    }


def _token_ranges(text: TextMetrics, token_starts: NDArray[np.int32]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A token belongs to the sentence that holds its first character.

    In "<think> Okay" that character is in no sentence, and the token goes to the one that it reaches into.
    """
    first, stop = np.searchsorted(token_starts, text.starts), np.searchsorted(token_starts, text.ends)
    holding_start = np.searchsorted(token_starts, text.starts, side="right") - 1
    unclaimed = holding_start >= np.append(0, stop[:-1])[: len(stop)]
    return np.where(unclaimed, np.minimum(first, holding_start), first), stop


def _sums(values: NDArray[Any], first: NDArray[Any], stop: NDArray[Any]) -> NDArray[np.float64]:
    running = np.append(0.0, np.cumsum(values, dtype=np.float64))
    return running[stop] - running[first]
