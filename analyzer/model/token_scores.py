"""What a model's next-token distribution says (§3.2, §4.1). Generation and replay both call `score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from analyzer.errors import AhaError
from analyzer.recording import TokenScores
from analyzer.text.word_lists import WordLists

# On a CPU, a block of logits this large stays in the processor's cache through all the steps below.
CPU_BLOCK_LOGITS = 2**19


@dataclass(frozen=True)
class WordTokens:
    """The token ids that P_A and P_R sum over, and the words that have none."""

    aha: Tensor
    reasoning: Tensor
    left_out: tuple[str, ...]

    @classmethod
    def of(cls, tokenizer: Any, words: WordLists) -> "WordTokens":
        spellings = {word: _spellings(tokenizer, word) for word in (*words.aha, *words.reasoning)}
        aha, reasoning = (
            torch.tensor(sorted({token for word in listed for token in spellings[word]}), dtype=torch.long)
            for listed in (words.aha, words.reasoning)
        )
        return cls(aha, reasoning, tuple(word for word, tokens in spellings.items() if not tokens))


def _spellings(tokenizer: Any, word: str) -> set[int]:
    """The single tokens that spell a word, bare or after one space. A first piece would count other words."""
    forms = (word, " " + word)
    encodings = [tokenizer.encode(form, add_special_tokens=False) for form in forms]
    # SentencePiece puts a space before whatever it encodes, so the bare token has to be looked up.
    candidates = {ids[0] for ids in encodings if len(ids) == 1} | {tokenizer.convert_tokens_to_ids(word)}
    return {token for token in candidates if token is not None and tokenizer.decode([token]) in forms}


def score(logits: Tensor, tokens: Tensor, words: WordTokens) -> Tensor:
    """Per row of raw logits: the token's log-probability, the entropy, P_A and P_R, in float32 on the CPU."""
    rows = max(CPU_BLOCK_LOGITS // logits.shape[1], 1) if logits.is_cpu else len(logits)
    tokens, aha, reasoning = (ids.to(logits.device) for ids in (tokens, words.aha, words.reasoning))
    blocks = []
    for block, chosen in zip(logits.split(rows), tokens.split(rows), strict=True):
        logprobs = block.log_softmax(-1, dtype=torch.float32)
        probs = logprobs.exp()
        logprob = logprobs.gather(1, chosen[:, None])[:, 0]
        p_aha, p_reasoning = probs[:, aha].sum(-1), probs[:, reasoning].sum(-1)
        entropy = -probs.mul_(logprobs.clamp_(min=torch.finfo(torch.float32).min)).sum(-1)
        blocks.append(torch.stack([logprob, entropy, p_aha, p_reasoning], dim=1))
    scores = torch.cat(blocks).cpu()
    if scores.isnan().any():
        raise AhaError("The model's logits are not numbers. It may overflow in float16: use float32.")
    return scores


def token_scores(ids: Sequence[int], starts: ArrayLike, scores: ArrayLike, forced: ArrayLike) -> TokenScores:
    """Bundle a response's tokens with their rows from `score`."""
    logprob, entropy, p_aha, p_reasoning = np.asarray(scores, np.float32).reshape(-1, 4).T
    return TokenScores(
        ids=np.asarray(ids, np.int32),
        starts=np.asarray(starts, np.int32),
        logprob=logprob,
        entropy=entropy,
        p_aha=p_aha,
        p_reasoning=p_reasoning,
        forced=np.asarray(forced, np.bool_),
    )
