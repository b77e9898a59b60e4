"""How sentences open, and how that differs within a pair (§3.1, Figure 3)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analyzer.stats.intervals import SHARE, jackknife, ratio
from analyzer.stats.rasm import FloatArray
from analyzer.stats.samples import BoolArray, IntArray, Sample, Samples, Sentences
from analyzer.stats.typed import table

UNITS = {"word": "opener", "token": "first_token"}
TOP_OPENERS = 200  # for each model; the rest of the list is names and numbers seen once or twice
COLUMNS = [
    *("model", "unit", "opener", "count", "share", "low", "high", "share_before_loop"),
    *("baseline", "baseline_share", "contrast", "contrast_low", "contrast_high", "contrast_before_loop"),
]


@dataclass(frozen=True)
class _Openings:
    """A sample's sentences, as far as their openers go."""

    codes: IntArray  # into the study's list of openers; -1 for a sentence with none
    puzzles: IntArray
    before_loop: BoolArray

    def commonest(self, names: pd.Index) -> IntArray:
        codes, counts = np.unique(self.codes[self.codes >= 0], return_counts=True)
        return codes[np.lexsort((names[codes].to_numpy(object), -counts))[:TOP_OPENERS]]

    def counts(self, chosen: IntArray) -> FloatArray:
        """[puzzles, chosen, 2]: the number of sentences, and of those with each opener."""
        width = len(chosen) + 1
        puzzles, rows = np.unique(self.puzzles, return_inverse=True)
        cells = rows * width + self._columns(chosen)
        counts = np.bincount(cells, minlength=len(puzzles) * width).reshape(-1, width).astype(float)
        return np.stack(np.broadcast_arrays(counts.sum(axis=1, keepdims=True), counts[:, 1:]), axis=-1)

    def share_before_loop(self, chosen: IntArray) -> FloatArray:
        counts = np.bincount(self._columns(chosen)[self.before_loop], minlength=len(chosen) + 1)
        return counts[1:] / (counts.sum() or np.nan)

    def _columns(self, chosen: IntArray) -> IntArray:
        """Each sentence's place in `chosen`, counted from 1; 0 for any other opener."""
        return pd.Index(chosen).get_indexer(self.codes) + 1


def opener_table(samples: Samples, sentences: Sentences, pairs: pd.DataFrame) -> pd.DataFrame:
    """Each opener's share of a model's sentences; contrast = share − share in the baseline (§3.1).

    A model has one block of rows for each of its baselines, on the puzzles that both answered.
    """
    blocks = []
    for unit, column in UNITS.items():
        openers = sentences.table[column].astype("category").array
        # Responses without token ids say nothing about first tokens, and are no part of the whole.
        telling = openers.codes >= 0 if unit == "token" else sentences.counted
        known = sentences.power_sums(openers.codes, telling, powers=1)[:, 0] > 0
        for key, everything in samples.by("model"):
            model, sample = key["model"], everything.where(known)
            compared: dict[str | None, list[Sample]] = {}
            for baseline in pairs["baseline"][pairs["model"] == model]:
                other = samples.of(baseline).where(known).of_puzzles(sample.puzzles)
                if len(other.traces):
                    compared[baseline] = [sample.of_puzzles(other.puzzles), other]
            for baseline, sides in (compared or {None: [sample]}).items():
                block = _block(
                    [_openings(side, sentences, openers.codes) for side in sides], openers.categories
                )
                if block is not None:
                    blocks.append(block.assign(model=model, unit=unit, baseline=baseline))
    return table(pd.concat(blocks, ignore_index=True) if blocks else [], COLUMNS)


def _openings(sample: Sample, sentences: Sentences, codes: IntArray) -> _Openings:
    rows = sentences.rows(sample)
    puzzle_of = np.zeros(len(sentences.n_chars), np.int32)
    puzzle_of[sample.traces] = sample.puzzles
    return _Openings(codes[rows], puzzle_of[sentences.trace[rows]], sentences.flag("before_loop")[rows])


def _block(sides: list[_Openings], names: pd.Index) -> pd.DataFrame | None:
    """The rows of a model alone, or of a model and then its baseline."""
    chosen = np.unique(np.concatenate([side.commonest(names) for side in sides]))
    if len(chosen) == 0:
        return None
    own = sides[0]
    counts = own.counts(chosen)
    share = jackknife(ratio, counts)
    columns = {"opener": names[chosen], "count": counts[..., 1].sum(axis=0), "share": share.value}
    columns["low"], columns["high"] = share.limits(SHARE)
    columns["share_before_loop"] = own.share_before_loop(chosen)
    if len(sides) == 2:
        baseline = jackknife(ratio, sides[1].counts(chosen))
        contrast = share - baseline
        columns["baseline_share"], columns["contrast"] = baseline.value, contrast.value
        columns["contrast_low"], columns["contrast_high"] = contrast.limits((-1.0, 1.0))
        columns["contrast_before_loop"] = columns["share_before_loop"] - sides[1].share_before_loop(chosen)
    return pd.DataFrame(columns).sort_values(["count", "opener"], ascending=[False, True])
