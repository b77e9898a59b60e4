"""Answering a list of requests: from the store where it can, and saving each new response as it ends."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from aha_plugin.backend.batching import automatic_size, write_all
from aha_plugin.backend.interventions import ForbiddenWords
from aha_plugin.backend.response import Request, Response
from aha_plugin.backend.sampling import Sampling
from aha_plugin.backend.writer import Writer
from analyzer.model import processes
from analyzer.model.token_scores import WordTokens
from analyzer.progress import Advance, token_progress
from analyzer.recording import Record
from analyzer.store import Store, key_of
from analyzer.text.word_lists import WordLists

Job = tuple[Request, Sampling]


@dataclass(frozen=True)
class Finished:
    ids: list[int]  # every token generated, with those of the stop
    record: Record

    def to_bytes(self) -> bytes:
        return json.dumps({"ids": self.ids, "record": self.record.to_json()}).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Finished":
        stored = json.loads(data)
        return cls(stored["ids"], Record.from_json(stored["record"]))


def answer(
    model: Any,
    tokenizer: Any,
    jobs: Sequence[Job],
    *,
    identity: object,
    words: WordLists,
    word_tokens: WordTokens,
    forbid_reflection: bool,
    choose_size: Callable[[int], int],
) -> list[Finished]:
    """`identity` tells this model from any other. `choose_size` may change the automatic batch size."""
    store = Store()
    forbidden_words = words.reflection if forbid_reflection else ()
    context = key_of(identity, words.fingerprint, forbidden_words)
    keys = {job: key_of(context, vars(job[0]), vars(job[1])) for job in jobs}
    finished = {job: Finished.from_bytes(data) for job, key in keys.items() if (data := store.get(key))}

    open_responses: dict[Sampling, list[Response]] = defaultdict(list)
    # Longest first, so that neighbours in the batch are alike in length.
    for request, sampling in sorted(
        keys.keys() - finished.keys(), key=lambda j: (-len(j[0].prompt), keys[j])
    ):
        open_responses[sampling].append(Response(request, tokenizer))
    forbidden = ForbiddenWords(tokenizer, forbidden_words) if forbidden_words and open_responses else None

    title = f"Generating ({len(finished)} saved earlier)" if finished else "Generating"
    with token_progress(title, len(keys), finished=len(finished), hidden=processes.rank() > 0) as advance:
        forecast = _Forecast([r for group in open_responses.values() for r in group], len(finished), advance)
        for sampling, responses in open_responses.items():

            def on_step(extended: Sequence[Response], sampling: Sampling = sampling) -> None:
                for response in extended:
                    if response.finish_reason:
                        job = response.request, sampling
                        finished[job] = _finish(response, words)
                        store.put(keys[job], finished[job].to_bytes())
                forecast.update(extended)

            writer = Writer(sampling, word_tokens, forbidden, on_step)
            write_all(model, responses, writer, choose_size(automatic_size(model, responses)))
    store.trim()
    return [finished[job] for job in jobs]


def _finish(response: Response, words: WordLists) -> Finished:
    record = Record(
        response.finish_reason, response.text, scores=response.scores(), word_lists=words.fingerprint
    )
    return Finished(response.spelling.ids, record)


class _Forecast:
    """Feeds the progress bar, expecting each open response to be as long as those written so far."""

    def __init__(self, responses: Sequence[Response], finished: int, advance: Advance) -> None:
        self._advance = advance
        self._saved, self._open = finished, len(responses)
        self._ended = self._written = self._widest = 0
        self._budget_left = sum(response.request.budget for response in responses)

    def update(self, extended: Sequence[Response]) -> None:
        self._written += len(extended)
        self._budget_left -= len(extended)
        for response in extended:
            if response.finish_reason:
                self._ended += 1
                self._budget_left -= response.request.budget - len(response.spelling.ids)
        # Tokens written per response ended counts the unfinished too, which keeps short ones from misleading.
        typical = self._written / self._ended if self._ended else self._budget_left
        left = min(typical * (self._open - self._ended), max(self._budget_left, 0))
        is_filling = len(extended) > self._widest and self._ended < self._open
        self._widest = max(self._widest, len(extended))
        self._advance(len(extended), self._saved + self._ended, None if is_filling else left)
