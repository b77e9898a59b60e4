"""The page's quotations from responses: Tables 3 to 6, and the examples of Figure 6."""

from __future__ import annotations

from bisect import bisect_left
from typing import TYPE_CHECKING

import pandas as pd

from analyzer.report import missing
from analyzer.report.cells import MODEL_COLUMN, Cell, Column, Group, Record, Table, count_cell, model_cell
from analyzer.report.colours import families
from analyzer.report.escaping import printable
from analyzer.report.examples import collapse_examples
from analyzer.report.metrics import METRICS
from analyzer.report.missing import NoData
from analyzer.report.page.blocks import Excerpt, Fold
from analyzer.report.responses import Response, Responses
from analyzer.text.mixing import find_mixing

if TYPE_CHECKING:
    from analyzer.study import Study

BEFORE_ONSET, AFTER_ONSET = 120, 480  # characters of an example


def uncertain_sentences(study: Study) -> list[Fold]:
    """A table for each pair and task, as in the paper."""
    sentences = study.uncertain_sentences
    if sentences.empty:
        raise NoData(*missing.SCORES)
    ranks = int(sentences["rank"].max())
    columns = [Column("Level"), MODEL_COLUMN]
    columns += [Column(f"Rank {rank}", numeric=False) for rank in range(1, ranks + 1)]
    folds: list[Fold] = []
    for family in families(study):
        for task, part in sentences[sentences["model"].isin(family)].groupby("task"):
            rows = []
            for _, at_level in part.groupby("level", dropna=False):
                for model in family:
                    quotes = at_level[at_level["model"] == model].sort_values("rank").to_dict("records")
                    if quotes:
                        cells = [*map(_quote, quotes), *[Cell()] * (ranks - len(quotes))]
                        rows.append([count_cell(quotes[0]["level"]), model_cell(model), *cells])
            title = f"{task}: {', '.join(pd.unique(part['model']))}"
            table = Table(columns, [Group("", rows)]).without_empty_columns()
            folds.append(Fold(title, table, open=not folds))
    return folds


def _quote(row: Record) -> Cell:
    probability = METRICS["prob"].format(row["prob"])
    return Cell(row["sentence"], (probability,), row["prob"], link=_link(row["trace"], row["start"]))


def collapse_excerpts(study: Study) -> list[Excerpt]:
    responses = Responses(study)
    excerpts = []
    for kind, number in collapse_examples(study).items():
        response = responses[number]
        onset = next(landmark.offset for landmark in response.landmarks if landmark.kind == kind)
        start, end = max(0, onset - BEFORE_ONSET), onset + AFTER_ONSET
        before = ("…" if start else "") + response.text[start:onset]
        rest = response.text[onset:end] + ("…" if end < len(response.text) else "")
        # A loop lasts to the end, but mixing may be one word in a clean response.
        length = _mixed_length(response, onset) if kind == "language_mixing" else len(rest)
        pieces = printable(before), printable(rest[:length]), printable(rest[length:])
        excerpts.append(Excerpt(METRICS[kind].label, response.row["model"], *pieces, _link(number, onset)))
    return excerpts


def _mixed_length(response: Response, onset: int) -> int:
    """From the onset to the last character of its line that the detector counts as foreign."""
    line = response.text[onset : onset + AFTER_ONSET].partition("\n")[0]

    def foreign(length: int) -> int:
        mixing = find_mixing(line, [(0, length)], response.prompt)
        return mixing.characters if mixing else 0

    return bisect_left(range(len(line)), max(1, foreign(len(line))), key=foreign)


def _link(trace: int, offset: int) -> str:
    return f"#trace={trace}&at={offset}"
