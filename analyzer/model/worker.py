"""A loaded model answering jobs: text in, cacheable bytes out."""

from collections.abc import Iterator, Sequence
from typing import Any

import jinja2
import torch
from numpy.typing import ArrayLike

from analyzer.model import processes
from analyzer.model.jobs import Prompt, Replay, refusal, states_to_bytes
from analyzer.model.reading import last_states, logits_along
from analyzer.model.token_scores import WordTokens, score, token_scores
from analyzer.model.tokenization import (
    encode_prompt,
    encode_response,
    render_chat,
    thinking_variables,
    window_of,
)
from analyzer.progress import token_progress
from analyzer.text.word_lists import WordLists

Answers = Iterator[tuple[int, bytes]]


class _Unreadable(Exception):
    """This job has no result, for the reason given. The other jobs go on."""


class Worker:
    def __init__(self, name: str, model: Any, tokenizer: Any, words: WordLists) -> None:
        self._name, self._model, self._tokenizer = name, model, tokenizer
        self._words = WordTokens.of(tokenizer, words)

    def describe(self) -> dict[str, Any]:
        return {
            "device": self._model.device.type,
            "dtype": str(self._model.dtype).removeprefix("torch."),
            "words_left_out": list(self._words.left_out),
        }

    def replay(self, jobs: Sequence[Replay]) -> Answers:
        """Score every token of each response, as `TokenScores.to_bytes`."""
        readable, sequences, firsts = [], [], []
        for index, job in enumerate(jobs):
            try:
                text = self._text_of(job.prompt)
                ids, starts, forced = self._response_tokens(job, after=text)
                prompt = self._encode(text, followed_by=len(ids) - 1)
            except _Unreadable as reason:
                yield index, refusal(str(reason))
                continue
            if not ids:
                yield index, token_scores([], [], [], []).to_bytes()
                continue
            readable.append((index, ids, starts, forced))
            # The logits at a position predict the next token, so the last prompt position predicts the first.
            sequences.append(prompt + ids[:-1])
            firsts.append(len(prompt) - 1)

        left, finished, pieces = sum(len(ids) for _, ids, _, _ in readable), 0, []
        with token_progress(f"Scoring {self._name}", len(readable), hidden=processes.rank() > 0) as advance:
            for number, position, logits in logits_along(self._model, sequences, firsts):
                index, ids, starts, forced = readable[number]
                done = position - firsts[number]
                pieces.append(score(logits, torch.tensor(ids[done : done + len(logits)]), self._words))
                if done + len(logits) == len(ids):
                    yield index, token_scores(ids, starts, torch.cat(pieces).numpy(), forced).to_bytes()
                    finished, pieces = finished + 1, []
                left -= len(logits)
                advance(len(logits), finished, left)

    def hidden_states(self, jobs: Sequence[Prompt]) -> Answers:
        """Each prompt's states at its last token, as `states_to_bytes`."""
        indices, prompts = [], []
        for index, job in enumerate(jobs):
            try:
                prompts.append(self._encode(self._text_of(job), followed_by=0))
                indices.append(index)
            except _Unreadable as reason:
                yield index, refusal(str(reason))
        left = sum(map(len, prompts))
        title = f"Hidden states of {self._name}"
        with token_progress(title, len(prompts), hidden=processes.rank() > 0) as advance:
            for finished, (number, states) in enumerate(last_states(self._model, prompts), start=1):
                yield indices[number], states_to_bytes(states.numpy(), len(prompts[number]))
                left -= len(prompts[number])
                advance(len(prompts[number]), finished, left)

    def _response_tokens(self, job: Replay, *, after: str) -> tuple[list[int], ArrayLike, ArrayLike]:
        if job.recorded:
            return job.recorded.ids.tolist(), job.recorded.starts, job.recorded.forced
        ids, starts = encode_response(self._tokenizer, job.response, after=after)
        return ids, starts, [False] * len(ids)

    def _text_of(self, prompt: Prompt) -> str:
        text = prompt.text
        if text is None and prompt.messages:
            try:
                text = render_chat(self._tokenizer, prompt.messages, **thinking_variables(prompt.thinking))
            except (ValueError, jinja2.TemplateError) as error:
                raise _Unreadable("the model has no chat template that renders their messages") from error
        if not text:
            raise _Unreadable("the log does not hold their prompt")
        return text

    def _encode(self, text: str, *, followed_by: int) -> list[int]:
        ids = encode_prompt(self._tokenizer, text)
        window = window_of(self._model.config)
        if window and len(ids) + followed_by > window:
            raise _Unreadable(f"they are longer than the model's window of {window:,} tokens")
        return ids
