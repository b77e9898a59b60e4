"""Sets of responses grouped by puzzle, in an order that does not depend on the order of the logs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analyzer.stats.rasm import FloatArray

IntArray = NDArray[np.integer]
BoolArray = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    """Responses of one model, sorted by puzzle."""

    traces: IntArray  # trace numbers
    puzzles: IntArray  # for each of them a number that stands for (task, puzzle) in all models

    @property
    def firsts(self) -> IntArray:
        """Where each puzzle's responses begin."""
        return np.flatnonzero(np.diff(self.puzzles, prepend=-1))

    def by_puzzle(self, values: FloatArray) -> FloatArray:
        """Add up values that have a row for each trace of the study."""
        return np.add.reduceat(values[self.traces], self.firsts)

    def where(self, keep: BoolArray) -> "Sample":
        """The responses for which `keep`, given for each trace of the study, is true."""
        kept = keep[self.traces]
        return Sample(self.traces[kept], self.puzzles[kept])

    def of_puzzles(self, puzzles: IntArray) -> "Sample":
        kept = np.isin(self.puzzles, puzzles)
        return Sample(self.traces[kept], self.puzzles[kept])


class Samples:
    """Cuts a study's responses into samples."""

    def __init__(self, traces: pd.DataFrame, model_order: Sequence[str]) -> None:
        keys = traces[["task", "puzzle", "level", "id", "repeat"]].astype({"task": str, "puzzle": str})
        keys["model"] = pd.Categorical(traces["model"], categories=model_order)
        keys["number"] = keys.groupby(["task", "puzzle"]).ngroup()
        self._keys = keys.sort_values(["number", "level", "id", "repeat"])

    def of(self, model: str) -> Sample:
        numbers = self._keys["number"][self._keys["model"] == model]
        return Sample(numbers.index.to_numpy(), numbers.to_numpy())

    def by(self, *columns: str) -> Iterator[tuple[dict[str, Any], Sample]]:
        """Each group's key and sample: models in the study's order, tasks and levels sorted."""
        groups = self._keys.groupby(list(columns), observed=True, dropna=False)["number"]
        for key, numbers in groups:
            yield dict(zip(columns, key, strict=True)), Sample(numbers.index.to_numpy(), numbers.to_numpy())


class Sentences:
    """The sentences that count: those that the model began itself, in responses logged whole."""

    def __init__(self, traces: pd.DataFrame, sentences: pd.DataFrame) -> None:
        self.table = sentences
        self.trace = sentences["trace"].to_numpy(np.int32)
        self.n_chars = floats(traces["n_chars"])
        self.counted = ~(self.flag("forced") | traces["reasoning_stripped"].to_numpy(bool)[self.trace])
        self._offsets = np.searchsorted(self.trace, np.arange(len(traces) + 1, dtype=np.int32))

    def flag(self, column: str) -> BoolArray:
        return self.table[column].to_numpy(bool)

    def score(self, column: str) -> FloatArray:
        return self.table[column].to_numpy(np.float32, na_value=np.nan)

    def position(self) -> FloatArray:
        """The middle of each sentence, as a share of its response's characters."""
        middle = (self.table["start"].to_numpy(np.float64) + self.table["end"].to_numpy(np.int32)) / 2
        return middle / np.maximum(self.n_chars, 1)[self.trace]

    def rows(self, sample: Sample) -> IntArray:
        """The rows of a sample's sentences, in the sample's order."""
        starts = self._offsets[sample.traces]
        counts = self._offsets[sample.traces + 1] - starts
        rows = np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)
        return rows[self.counted[rows]]

    def power_sums(self, values: NDArray[Any], keep: BoolArray, powers: int = 2) -> FloatArray:
        """[traces, powers]: (n, Σx, Σx², ...) over each response's kept sentences that have a value."""
        keep = keep & self.counted & np.isfinite(values)
        trace, kept = self.trace[keep].astype(np.intp), values[keep]
        sums = np.zeros((len(self.n_chars), powers))
        term = np.ones(len(kept))
        for power in range(powers):
            sums[:, power] = np.bincount(trace, term, len(sums))
            term *= kept
        return sums


def floats(column: pd.Series) -> FloatArray:
    """A column of numbers or truth values, with NaN for what is missing."""
    return column.astype("Float64").to_numpy(np.float64, na_value=np.nan)
