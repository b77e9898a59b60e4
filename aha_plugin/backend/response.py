"""One response while it is being written: its tokens, its scores and when it ends."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aha_plugin.backend.interventions import FORCED_WORD
from aha_plugin.backend.spelling import Spelling
from analyzer.model.token_scores import token_scores
from analyzer.model.tokenization import encode_response
from analyzer.recording import TokenScores
from lm_eval_tasks.thinking import THINK_TAGS

# A float32 holds this many bits exactly, so 1 - u is never rounded to zero.
RANDOM_BITS = 24


@dataclass(frozen=True)
class Request:
    prompt: tuple[int, ...]
    budget: int
    stop_strings: tuple[str, ...]
    end_tokens: tuple[int, ...]
    seed: int
    repeat: int
    force_wait: int = 0


class Response:
    def __init__(self, request: Request, tokenizer: Any) -> None:
        self.request = request
        self.finish_reason: str | None = None
        self.spelling = Spelling(tokenizer)
        self.to_force: list[int] = []
        self._tokenizer = tokenizer
        self._scores: list[Sequence[float]] = []
        self._forced: list[bool] = []
        self._waits_left = request.force_wait
        self._text_end: int | None = None
        self._draws = 0
        self._stream = hashlib.sha256(repr((request.seed, request.prompt, request.repeat)).encode()).digest()

    def __len__(self) -> int:
        """The tokens of prompt and response."""
        return len(self.request.prompt) + len(self.spelling.ids)

    @property
    def tokens(self) -> list[int]:
        return [*self.request.prompt, *self.spelling.ids]

    @property
    def text(self) -> str:
        """All that was written before the stop, special tokens such as think tags included."""
        return self.spelling.text[: self._text_end]

    def uniform(self, attempt: int) -> float:
        """A random number that depends on the seed, the prompt, the repeat and the step, and nothing else."""
        digest = hashlib.blake2b(f"{self._draws} {attempt}".encode(), key=self._stream).digest()
        return int.from_bytes(digest[: RANDOM_BITS // 8]) / 2**RANDOM_BITS

    def append(self, token: int, scores: Sequence[float]) -> None:
        self._draws += 1
        self._forced.append(bool(self.to_force))
        self._scores.append(scores)
        self.spelling.append(token)
        del self.to_force[:1]
        if self._waits_left and self._replace_end_of_thinking():
            return
        stops = [at for stop in self.request.stop_strings if (at := self.spelling.find_new(stop)) >= 0]
        if token in self.request.end_tokens:
            stops.append(self.spelling.starts[-1])
        if stops:
            self.finish_reason, self._text_end = "stop", min(stops)
        elif len(self.spelling.ids) >= self.request.budget:
            self.finish_reason = "length"

    def scores(self) -> TokenScores:
        """Of the tokens before the stop."""
        kept = slice(None if self._text_end is None else bisect_left(self.spelling.starts, self._text_end))
        ids, starts = self.spelling.ids[kept], self.spelling.starts[kept]
        return token_scores(ids, starts, self._scores[kept], self._forced[kept])

    def _replace_end_of_thinking(self) -> bool:
        """If a closing think tag was just finished, take its tokens back and queue the forced word."""
        tag_start = max(self.spelling.find_new(close) for _, close in THINK_TAGS)
        if tag_start < 0:
            return False
        kept = self.spelling.ids[: bisect_right(self.spelling.starts, tag_start) - 1]
        del self._scores[len(kept) :], self._forced[len(kept) :]
        self.spelling = Spelling(self._tokenizer)
        for token in kept:
            self.spelling.append(token)
        space = " " if self.spelling.text[-1:].strip() else ""
        self.to_force, _ = encode_response(self._tokenizer, space + FORCED_WORD, after=self.spelling.text)
        self._waits_left -= 1
        return True
