"""Tables of single sentences' scores: the least probable, probability by position, RASM's density."""

from collections.abc import Iterator
from itertools import islice, zip_longest

import numpy as np
import pandas as pd

from analyzer.stats import rasm
from analyzer.stats.aggregates import Metric, aggregate_columns, aggregate_table
from analyzer.stats.intervals import SHARE, ratio
from analyzer.stats.metrics import BEFORE_LOOP
from analyzer.stats.samples import IntArray, Samples, Sentences
from analyzer.stats.typed import table

CELL = ("model", "task", "level")
UNCERTAIN_SENTENCES = 5  # as in Tables 3 to 6
POSITIONS = 10


def uncertain_sentences(samples: Samples, sentences: Sentences, responses: pd.DataFrame) -> pd.DataFrame:
    """The five least probable distinct sentences, each at its lowest value (B.1, Tables 3 to 6)."""
    prob = sentences.score("prob")
    found = []
    for key, sample in samples.by(*CELL):
        rows = sentences.rows(sample)
        rows = rows[np.isfinite(prob[rows])]
        ranked = _distinct(rows[np.argsort(prob[rows], kind="stable")], sentences, responses["response"])
        for rank, (row, head, start) in enumerate(islice(ranked, UNCERTAIN_SENTENCES), 1):
            found.append((*key.values(), rank, head, prob[row], sentences.trace[row], start))
    return table(found, [*CELL, "rank", "sentence", "prob", "trace", "start"])


def _distinct(rows: IntArray, sentences: Sentences, texts: pd.Series) -> Iterator[tuple[int, str, int]]:
    """Row, first five tokens and offset of each sentence whose text has not come before."""
    starts, ends, head_ends = (sentences.table[name].to_numpy() for name in ("start", "end", "head_end"))
    seen = {""}
    for row in rows:
        response = texts.iat[sentences.trace[row]]
        text = response[starts[row] : ends[row]].strip()
        if text not in seen:
            seen.add(text)
            yield row, response[starts[row] : min(head_ends[row], ends[row])].strip(), starts[row]


def probability_by_position(samples: Samples, sentences: Sentences) -> pd.DataFrame:
    """Mean sentence probability in each tenth of the response (§3.2, Figure 4)."""
    prob = sentences.score("prob")
    tenth = np.minimum(sentences.position() * POSITIONS, POSITIONS - 1).astype(np.int8)
    scopes = {"prob": sentences.counted, "prob" + BEFORE_LOOP: sentences.flag("before_loop")}
    columns = ["model", "task", "position", *aggregate_columns(scopes)]
    if not np.isfinite(prob).any():
        return table([], columns)
    parts = []
    for index in range(POSITIONS):
        metrics = {
            name: Metric.mean(ratio(sentences.power_sums(prob, keep & (tenth == index))), SHARE)
            for name, keep in scopes.items()
        }
        part = aggregate_table(samples, ["model", "task"], metrics)
        parts.append(part[part["prob_n"] > 0].assign(position=(index + 0.5) / POSITIONS))
    return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)[columns]


def rasm_density(samples: Samples, sentences: Sentences) -> pd.DataFrame:
    """The KDE of RASM over the pooled sentences of each model, task and level (§4.1, Figure 7)."""
    scores, before_loop = sentences.score("rasm"), sentences.flag("before_loop")
    points = []
    for key, sample in samples.by(*CELL):
        rows = sentences.rows(sample)
        rows = rows[np.isfinite(scores[rows])]
        curves = (*rasm.density(scores[rows]), *rasm.density(scores[rows[before_loop[rows]]]))
        points += [(*key.values(), *point) for point in zip_longest(*curves)]
    return table(points, [*CELL, "rasm", "density", "rasm" + BEFORE_LOOP, "density" + BEFORE_LOOP])
