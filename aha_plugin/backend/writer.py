"""From a step's logits to one more token in each response."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from aha_plugin.backend.interventions import ForbiddenWords
from aha_plugin.backend.response import Response
from aha_plugin.backend.sampling import Sampling, penalize, sample
from analyzer.model.token_scores import WordTokens, score


@dataclass(frozen=True)
class Writer:
    sampling: Sampling
    words: WordTokens
    forbidden: ForbiddenWords | None
    on_step: Callable[[Sequence[Response]], None]  # told which responses just got a token

    def extend(self, responses: Sequence[Response], logits: Tensor) -> list[int]:
        """Choose each response's next token, and record it with the scores of the unchanged logits."""
        drawn = sample(
            self._adjusted(responses, logits.float()),
            self.sampling,
            lambda row, attempt: responses[row].uniform(attempt),
        )
        tokens = [r.to_force[0] if r.to_force else token for r, token in zip(responses, drawn, strict=True)]
        scores = score(logits, torch.tensor(tokens), self.words)
        for response, token, row in zip(responses, tokens, scores.tolist(), strict=True):
            response.append(token, row)
        self.on_step(responses)
        return tokens

    def _adjusted(self, responses: Sequence[Response], logits: Tensor) -> Tensor:
        penalty = self.sampling.repetition_penalty
        if penalty == 1 and self.forbidden is None:
            return logits
        logits = logits.clone()
        for response, row in zip(responses, logits, strict=True):
            if penalty != 1:
                penalize(row, response.tokens, penalty)
            if self.forbidden is not None:
                row[self.forbidden.after(response.spelling.text)] = -math.inf
        return logits
