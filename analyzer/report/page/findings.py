"""The page's tables of statistics, beyond the leaderboard."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from analyzer.report import missing
from analyzer.report.cells import (
    MODEL_COLUMN,
    NOT_COMPARABLE,
    Cell,
    Column,
    Group,
    Record,
    Table,
    aggregate_cell,
    count_cell,
    dagger_notes,
    estimate_cell,
    groups_by,
    marked_groups,
    metric_column,
    model_cell,
)
from analyzer.report.leaderboard import length_metric
from analyzer.report.metrics import METRICS, Metric
from analyzer.report.missing import NoData
from analyzer.report.page.blocks import Fold

if TYPE_CHECKING:
    from analyzer.study import Study

_TONES = {"supported": "good", "contradicted": "bad", "not enough data": "unsure"}
_SCORE = Metric("", "", digits=3)  # a silhouette or an R²
ROWS_SHOWN_OPEN = 20  # a longer list of tables starts with only its first one open


def claims(study: Study) -> list[Fold]:
    if study.claims.empty:
        raise NoData(*missing.PAIRS)

    def cells(row: Record) -> list[Cell]:
        return [
            Cell(f"§{row['section']}"),
            Cell(row["claim"], (row["note"],) if pd.notna(row["note"]) else ()),
            estimate_cell(_effect_format(row), row["effect"], row["low"], row["high"], signed=True),
            count_cell(row["n"]),
            Cell(row["verdict"], tone=_TONES[row["verdict"]]),
        ]

    columns = [
        Column("Paper", numeric=False),
        Column("Claim", numeric=False),
        Column("Effect", "With its interval"),
        Column("n"),
        Column("Verdict", numeric=False),
    ]
    notes = []
    if study.traces["prob"].isna().all() or study.latent.empty:
        notes.append(f"Token scores and hidden states come from {missing.LOAD_MODELS}")
    folds = []
    for (model, baseline), rows in study.claims.groupby(["model", "baseline"], sort=False):
        tally = ", ".join(f"{(rows['verdict'] == verdict).sum()} {verdict}" for verdict in _TONES)
        paired = study.differences["model"].eq(model) & study.differences["baseline"].eq(baseline)
        daggers = dagger_notes(study.differences[paired], "task")
        table = Table(columns, [Group("", [cells(row) for row in rows.to_dict("records")], daggers + notes)])
        mark = f" {NOT_COMPARABLE}" if daggers else ""
        folds.append(Fold(f"{model} against {baseline}{mark}: {tally}", table))
    return _opened(folds)


def _effect_format(row: Record) -> Metric:
    """Each effect has its own unit, so it gets the decimals that show two digits of its interval's width."""
    width = row["high"] - row["low"]
    if not 0 < width < math.inf:
        return _SCORE
    return replace(_SCORE, digits=max(_SCORE.digits, 1 - math.floor(math.log10(width))))


def aha_differences(study: Study) -> list[Table]:
    names = ["accuracy", length_metric(study), "aha_opener_rate", "reflection_rate"]
    names += ["prob", "rasm", "rasm_bimodality", "collapse"]
    return _differences(study, "aha", names, missing.PAIRS)


def intervention_differences(study: Study) -> list[Table]:
    names = ["accuracy", length_metric(study), "cut_off", "reflection_rate", "collapse"]
    return _differences(study, "intervention", names, missing.INTERVENTIONS)


def _differences(study: Study, kind: str, names: Sequence[str], remedy: tuple[str, str]) -> list[Table]:
    differences = study.differences[study.differences["kind"] == kind]
    if differences.empty:
        raise NoData(*remedy)
    keys = ["task", "model", "baseline"]
    found = {(*(row[key] for key in keys), row["metric"]): row for row in differences.to_dict("records")}

    def cell(pair: Record, name: str) -> Cell:
        row = found.get((*(pair[key] for key in keys), name))
        if row is None:
            return Cell()
        count = None if row["n"] == pair["n"] else row["n"]
        shown = estimate_cell(
            METRICS[name], row["difference"], row["low"], row["high"], count=count, signed=True
        )
        return replace(shown, tone="clear") if row["low"] > 0 or row["high"] < 0 else shown

    def cells(pair: Record) -> list[Cell]:
        model = model_cell(pair["model"], pair["not_comparable"])
        models = replace(model, details=(f"minus {pair['baseline']}",))
        return [models, count_cell(pair["n"]), *(cell(pair, name) for name in names)]

    columns = [MODEL_COLUMN, Column("n", "Puzzles that both answered")]
    for name in names:
        metric = METRICS[name]
        columns.append(Column(f"{metric.label} (points)" if metric.share else metric.label, metric.meaning))
    pairs = (
        differences.fillna({"not_comparable": ""})
        .groupby([*keys, "not_comparable"], as_index=False)[["n"]]
        .max()
    )
    pairs["pair"] = pairs["model"] + " minus " + pairs["baseline"]
    return [Table(columns, marked_groups(pairs, cells, "pair")).without_empty_columns()]


def rasm_variants(study: Study) -> list[Table]:
    rows = study.overall.dropna(subset="rasm").sort_values("task", kind="stable")
    if rows.empty:
        raise NoData(*missing.SCORES)
    names = ["rasm", "rasm_before_loop", "rasm_word", "rasm_pooled", "coverage"]

    def cells(row: Record) -> list[Cell]:
        aggregates = [aggregate_cell(row, name, stated_count=row["rasm_n"]) for name in names]
        return [model_cell(row["model"], row["not_comparable"]), count_cell(row["rasm_n"]), *aggregates]

    columns = [MODEL_COLUMN, Column("n", "Responses with scores"), *map(metric_column, names)]
    return [Table(columns, marked_groups(rows, cells))]


def best_layers(study: Study) -> list[Table]:
    latent = study.latent.dropna(subset="silhouette_pc2")
    if latent.empty:
        raise NoData(*missing.STATES)

    def scores(layers: pd.DataFrame, names: Sequence[str]) -> list[Cell]:
        if layers[names[0]].isna().all():
            return [Cell()] * (1 + len(names))
        best = layers.nlargest(1, names[0]).to_dict("records")[0]
        return [count_cell(best["layer"]), *(estimate_cell(_SCORE, best[name]) for name in names)]

    def cells(row: Record) -> list[Cell]:
        layers = latent[(latent["model"] == row["model"]) & (latent["task"] == row["task"])]
        silhouettes = scores(
            layers, ["silhouette_pc2", "chance_high", "silhouette_length", "silhouette_residual"]
        )
        probes = scores(layers, ["probe_r2", "probe_r2_length", "probe_r2_residual"])
        return [model_cell(row["model"]), count_cell(row["n"]), *silhouettes, *probes]

    controls = [
        Column("Length alone", "The same score for prompt length in place of the hidden state"),
        Column("Without length", "The same score with prompt length regressed out"),
    ]
    columns = [MODEL_COLUMN, Column("n", "Prompts"), Column("Layer"), Column("Silhouette", "On PC2")]
    columns += [Column("Chance up to", "The top of the 95% band of shuffled levels"), *controls]
    columns += [Column("Layer"), Column("Probe R²", "Of a cross-validated linear probe"), *controls]
    return [Table(columns, groups_by(latent.drop_duplicates(["model", "task"]), "task", cells))]


def accuracy_by_reflection(study: Study) -> list[Fold]:
    names = ["accuracy_with_reflection", "accuracy_without_reflection"]
    graded = study.traces["correct"].notna().any()
    return _by_level(study.reflection, names, missing.SENTENCES if graded else missing.GRADES)


def candidate_answers(study: Study) -> list[Fold]:
    names = ["found_correct", "first_correct_position", "share_after_first_correct"]
    return _by_level(study.reflection, [*names, "fixed", "broke", "unchanged"], missing.CANDIDATES)


def _by_level(frame: pd.DataFrame, names: Sequence[str], remedy: tuple[str, str]) -> list[Fold]:
    """A table for each model, with a row for each task and level."""
    frame = frame.dropna(subset=list(names), how="all")
    if frame.empty:
        raise NoData(*remedy)

    def cells(row: Record) -> list[Cell]:
        return [Cell(row["task"]), count_cell(row["level"]), *(aggregate_cell(row, name) for name in names)]

    columns = [Column("Task", numeric=False), Column("Level"), *map(metric_column, names)]
    return _opened(
        [
            Fold(group.title, Table(columns, [replace(group, title="")]), model=group.title)
            for group in groups_by(frame, "model", cells)
        ]
    )


def _opened(folds: list[Fold]) -> list[Fold]:
    rows = sum(len(group.rows) for fold in folds for group in fold.table.groups)
    return [replace(fold, open=index == 0 or rows <= ROWS_SHOWN_OPEN) for index, fold in enumerate(folds)]
