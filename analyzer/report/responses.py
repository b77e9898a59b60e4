"""One response with all that is known of it, as the viewer, Figure 4 and the terminal show it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from analyzer.errors import AhaError
from analyzer.report.cells import Record
from analyzer.report.metrics import METRICS
from analyzer.stats.metrics import COLLAPSE_KINDS
from analyzer.text.openers import find_opener, opens_with

if TYPE_CHECKING:
    from analyzer.study import Study

FORCED = "Forced"
_SENTENCE_COLUMNS = ("start", "end", "thinking", "reflection", "forced", "prob", "rasm")


@dataclass(frozen=True)
class Landmark:
    offset: int  # in code points, like every offset in a study
    kind: str  # "thinking", "forced", or one of COLLAPSE_KINDS
    label: str


@dataclass(frozen=True)
class Response:
    number: int
    row: Record  # of `Study.traces`, with None for what is unknown
    prompt: str | None
    text: str
    sentences: dict[str, np.ndarray]  # columns of `Study.sentences`

    @property
    def place(self) -> str:
        level = [] if self.row["level"] is None else [f"level {self.row['level']}"]
        repeat = [f"repeat {self.row['repeat']}"] if self.row["repeat"] else []
        return ", ".join([self.row["task"], *level, f"id {self.row['id']}", *repeat])

    @property
    def outcome(self) -> str | None:
        """Correct, wrong, invalid or missing. None if the response was not graded."""
        if self.row["correct"] is None:
            return None
        return self.row["verdict"] or ("correct" if self.row["correct"] else "wrong")

    @property
    def collapse(self) -> list[str]:
        return [kind for kind in COLLAPSE_KINDS if self.row[kind]]

    @property
    def facts(self) -> list[str]:
        row = self.row
        facts = [f"{len(self.text):,} characters"]
        if row["n_tokens"] is not None:
            facts.append(f"{row['n_tokens']:,} tokens")
        if row["cut_off"]:
            facts.append("cut off")
        if row["reasoning_stripped"]:
            facts.append("reasoning stripped before logging")
        for name in ("reflection_rate", "prob", "rasm"):
            if row[name] is not None:
                metric = METRICS[name]
                facts.append(f"{metric.label} {metric.format(row[name])}{'%' if metric.share else ''}")
        return facts

    @property
    def reflections(self) -> np.ndarray:
        """For each sentence, whether it is a reflection that the model began by itself."""
        return self.sentences["reflection"] & ~self.sentences["forced"]

    def opener(self, sentence: int, entries: Sequence[str] = ()) -> tuple[int, int]:
        """The span of a sentence's first word, or of the longest of these phrases that it opens with."""
        start = int(self.sentences["start"][sentence])
        markup, word = find_opener(self.text[start : self.sentences["end"][sentence]])
        start += len(markup)
        phrases = [entry for entry in entries if entry != word and self.text.startswith(entry, start)]
        found = [phrase for phrase in phrases if opens_with((phrase,), self.text, [start], [word])[0]]
        return start, start + max(map(len, [word or "", *found]))

    @property
    def landmarks(self) -> list[Landmark]:
        """Where thinking ends, where a word was forced and where a collapse sets in, in order."""
        thinking = self.sentences["thinking"]
        answers = self.sentences["start"][1:][thinking[:-1] & ~thinking[1:]]
        found = [Landmark(int(start), "thinking", "End of thinking") for start in answers]
        forced = np.flatnonzero(self.sentences["forced"]).tolist()
        found += [Landmark(self.opener(sentence)[0], "forced", FORCED) for sentence in forced]
        for kind in self.collapse:
            onset = self.row["mixing_onset" if kind == "language_mixing" else "loop_onset"]
            found.append(Landmark(int(onset), kind, f"{METRICS[kind].label} sets in"))
        return sorted(found, key=lambda landmark: landmark.offset)


class Responses:
    """A study's responses by their numbers. Holds the columns as arrays: a row of a frame is slow to take."""

    def __init__(self, study: Study) -> None:
        self._traces = {name: column.array for name, column in study.traces.items()}
        self._prompts, self._texts = study.responses["prompt"].array, study.responses["response"].array
        self._sentences = {name: study.sentences[name].to_numpy() for name in _SENTENCE_COLUMNS}
        self._bounds = study.sentences["trace"].to_numpy().searchsorted(np.arange(len(study.traces) + 1))

    def __getitem__(self, number: int) -> Response:
        if not 0 <= number < len(self._texts):
            raise AhaError(f"There is no trace {number}. This study has traces 0 to {len(self._texts) - 1}.")
        row = {name: _plain(column[number]) for name, column in self._traces.items()}
        first, last = self._bounds[number : number + 2]
        sentences = {name: column[first:last] for name, column in self._sentences.items()}
        return Response(int(number), row, _plain(self._prompts[number]), self._texts[number], sentences)


def _plain(value: Any) -> Any:
    if pd.isna(value):
        return None
    return value.item() if isinstance(value, np.generic) else value
