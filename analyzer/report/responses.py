"""One response with all that is known of it, as the viewer, Figure 4 and the terminal show it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analyzer.errors import AhaError
from analyzer.report.cells import Record
from analyzer.report.metrics import METRICS

if TYPE_CHECKING:
    from analyzer.study import Study

COLLAPSE_KINDS = ("language_mixing", "language_repetition", "path_repetition")


@dataclass(frozen=True)
class Landmark:
    offset: int  # in code points, like every offset in a study
    kind: str  # "thinking", or one of COLLAPSE_KINDS
    label: str


@dataclass(frozen=True)
class Response:
    number: int
    row: Record  # of `Study.traces`, with None for what is unknown
    prompt: str | None
    text: str
    sentences: pd.DataFrame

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
    def landmarks(self) -> list[Landmark]:
        """Where thinking ends and where a collapse sets in, in order."""
        thinking = self.sentences["thinking"].to_numpy(dtype=bool)
        answers = self.sentences["start"].to_numpy()[1:][thinking[:-1] & ~thinking[1:]]
        found = [Landmark(int(start), "thinking", "End of thinking") for start in answers]
        for kind in self.collapse:
            onset = self.row["mixing_onset" if kind == "language_mixing" else "loop_onset"]
            found.append(Landmark(int(onset), kind, f"{METRICS[kind].label} sets in"))
        return sorted(found, key=lambda landmark: landmark.offset)


def read_response(study: Study, number: int) -> Response:
    if not 0 <= number < len(study.traces):
        raise AhaError(f"There is no trace {number}. This study has traces 0 to {len(study.traces) - 1}.")
    values = study.traces.iloc[number].items()
    row = {name: None if pd.isna(value) else value for name, value in values}
    prompt, text = (study.responses[name].iloc[number] for name in ("prompt", "response"))
    owners = study.sentences["trace"].to_numpy()
    # Keys of another type would make numpy convert the whole column on every call.
    first, last = owners.searchsorted(np.array([number, number + 1], dtype=owners.dtype))
    return Response(number, row, None if pd.isna(prompt) else prompt, text, study.sentences.iloc[first:last])
