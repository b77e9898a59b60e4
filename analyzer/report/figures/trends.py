"""Aggregates with their intervals: by level (Figures 5, 6 and 9), by position and by training step."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator
from numpy.typing import NDArray

from analyzer.report import missing
from analyzer.report.figures.labels import BOLD, inches
from analyzer.report.figures.loops import loop_views
from analyzer.report.figures.scope import Scope
from analyzer.report.figures.sheet import GREY, LINE, MARGIN, WIDTH, Sheet, new_sheet
from analyzer.report.leaderboard import length_metric
from analyzer.report.metrics import METRICS
from analyzer.report.missing import NoData
from analyzer.stats.metrics import COLLAPSE_KINDS

PANEL_HEIGHT = 1.35
NAME_ROOM = 0.36 * WIDTH
# The models of one level are spread out to show each interval: by this share of the panel's width
# for each model, but over no more than this share of the way to the next level.
DODGE, MOST_DODGE = 0.018, 0.4
CLOSEST_TICKS = 0.11  # of the panel's width; levels that lie closer do not each get a tick


def accuracy_figure(scope: Scope) -> Figure:
    return _metric_figure(scope, ["accuracy", "cut_off", length_metric(scope.study)], missing.GRADES)


def reflection_figure(scope: Scope) -> Figure:
    metrics = ["aha_opener_rate", "reflection_rate", "reflection_rate_before_loop"]
    return _metric_figure(scope, metrics, missing.SENTENCES)


def probability_figure(scope: Scope) -> Figure:
    return _metric_figure(scope, ["prob", "prob_before_loop", "prob_pooled"], missing.SCORES)


def collapse_figure(scope: Scope) -> Figure:
    return _metric_figure(scope, COLLAPSE_KINDS, missing.SENTENCES)


def rasm_shape_figure(scope: Scope) -> Figure:
    metrics = ["rasm", "rasm_skewness", "rasm_kurtosis", "rasm_bimodality"]
    return _metric_figure(scope, metrics, missing.SCORES, split_loops=True)


def positions_figure(scope: Scope) -> Figure:
    rows = scope.rows(scope.study.positions, with_any=["prob"])
    if rows.empty:
        raise NoData(*missing.SCORES)
    with scope.new_sheet() as sheet:
        for view in loop_views(sheet, rows, ["prob"]):
            _draw_positions(sheet, scope, view(rows).assign(percent=100 * rows["position"]))
    return sheet.figure


def _draw_positions(sheet: Sheet, scope: Scope, rows: pd.DataFrame) -> None:
    for models in scope.batches(rows["model"]):
        scope.legend(sheet, models)
        tasks = rows[rows["model"].isin(models)].groupby("task")
        panels = sheet.panels(len(tasks), 2 if len(tasks) <= 2 else 3, 1.6, above=0.35)
        for axes, (task, part) in zip(panels, tasks, strict=False):
            _draw_lines(axes, scope, part, "percent", "prob")
            sheet.title(axes, str(task), METRICS["prob"].title)
            axes.set(xlabel="Position in the response (%)", xlim=(0, 100))


def checkpoints_figure(scope: Scope) -> Figure:
    metrics = ["accuracy", "reflection_rate", "rasm", "collapse"]
    rows = scope.rows(scope.study.checkpoints, with_any=metrics).sort_values("step")
    if rows.empty:
        raise NoData(*missing.CHECKPOINTS)
    metrics = _measured(rows, metrics)
    parts = {
        f"{series}: {task}": part for (series, task), part in rows.groupby(["series", "task"], observed=True)
    }
    with new_sheet(parts) as sheet:
        for heading, part in parts.items():
            sheet.heading(heading)
            steps = part["step"].to_numpy(float)
            colours = [scope.looks[model].colour for model in part["model"]]
            panels = sheet.panels(len(metrics), max(2, len(metrics)), PANEL_HEIGHT)
            for axes, metric in zip(panels, metrics, strict=False):
                value, low, high = _estimates(part, metric)
                axes.plot(steps, value, color=GREY)
                axes.vlines(steps, low, high, colors=colours, linewidth=0.8)
                axes.scatter(steps, value, s=14, c=colours, zorder=3)
                _frame(axes, "y", part, metric)
                sheet.title(axes, METRICS[metric].title)
                axes.set_xlabel("Training step")
                axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
                axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return sheet.figure


def _metric_figure(
    scope: Scope, metrics: Sequence[str], remedy: tuple[str, str], *, split_loops: bool = False
) -> Figure:
    """A column for each metric: lines for the tasks with several levels, then a dot a model for the rest."""
    overall = scope.rows(scope.study.overall, with_any=metrics)
    if overall.empty:
        raise NoData(*remedy)
    metrics = _measured(overall, metrics)
    summary = scope.rows(scope.study.summary, with_any=["n_responses"])
    measured = summary.dropna(subset=metrics, how="all")
    levels = measured.groupby("task")["level"].nunique()
    levelled = levels.index[levels > 1]
    lines = summary[summary["task"].isin(levelled) & summary["level"].notna()]
    lines = lines.merge(overall[["model", "task"]])
    unlevelled = measured[measured["task"].isin(levelled) & measured["level"].isna()]
    unlevelled = unlevelled.assign(task=[f"{task}, no level" for task in unlevelled["task"]])
    dots = pd.concat([unlevelled, overall[~overall["task"].isin(levelled)]])
    with new_sheet([*scope.names.values(), *scope.tasks, *unlevelled["task"]]) as sheet:
        for view in loop_views(sheet, overall, metrics) if split_loops else [lambda table: table]:
            _draw_levels(sheet, scope, view(lines), metrics)
            _draw_dots(sheet, scope, view(dots), metrics)
    return sheet.figure


def _draw_levels(sheet: Sheet, scope: Scope, rows: pd.DataFrame, metrics: Sequence[str]) -> None:
    for models in scope.batches(rows["model"]):
        scope.legend(sheet, models)
        for task, part in rows[rows["model"].isin(models)].groupby("task"):
            sheet.heading(str(task))
            levels = sorted(part["level"].unique())
            panels = sheet.panels(len(metrics), max(2, len(metrics)), PANEL_HEIGHT, above=0.18)
            for axes, metric in zip(panels, metrics, strict=False):
                _draw_lines(axes, scope, part, "level", metric)
                sheet.title(axes, METRICS[metric].title)
                axes.set_xlabel("Level")
                if len(levels) == 1 or np.diff(levels).min() >= CLOSEST_TICKS * np.ptp(levels):
                    axes.set_xticks(levels)
                else:
                    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def _draw_lines(axes: Axes, scope: Scope, rows: pd.DataFrame, across: str, metric: str) -> None:
    models = rows.groupby("model", sort=False)
    places = np.unique(rows[across].to_numpy(float))
    gaps = np.diff(places)
    dodge = min(DODGE * gaps.sum(), MOST_DODGE * gaps.min() / len(models)) if len(gaps) else DODGE
    for index, (model, part) in enumerate(models):
        x = places + dodge * (index - (len(models) - 1) / 2)
        # A place that the model lacks breaks its line.
        value, low, high = _estimates(part.set_axis(part[across].to_numpy(float)).reindex(places), metric)
        style = scope.line_style(str(model))
        axes.plot(*_strokes(x, low, high), color=style["color"], linewidth=0.6)
        axes.plot(x, value, zorder=3, **style)
    _frame(axes, "y", rows, metric)


def _draw_dots(sheet: Sheet, scope: Scope, rows: pd.DataFrame, metrics: Sequence[str]) -> None:
    if rows.empty:
        return
    # Each task takes a line for its heading, above those of its models.
    rows = rows.copy().assign(line=np.arange(len(rows)) + pd.factorize(rows["task"])[0] + 1)
    rows = rows[rows["line"] < sheet.room_for(rows["line"].max() + 1, LINE)]
    if rows.empty:
        return
    names = [sheet.label(scope.names[model], NAME_ROOM) for model in rows["model"]]
    headings = {
        line - 1: sheet.label(task, NAME_ROOM / BOLD)
        for task, line in rows.drop_duplicates("task")[["task", "line"]].itertuples(index=False)
    }
    indent = 0.15 + max(*map(inches, names), *(BOLD * inches(heading) for heading in headings.values()))
    top, lines = sheet.top + 0.22, rows["line"].max() + 1
    for line, name in zip(rows["line"], names, strict=True):
        sheet.text(MARGIN + 0.1, top + line * LINE, name)
    for line, heading in headings.items():
        sheet.text(MARGIN, top + line * LINE, heading, weight="bold")
    across = (WIDTH - 2 * MARGIN - indent) / len(metrics)
    sheet.top = top + lines * LINE + 0.2
    for index, metric in enumerate(metrics):
        axes = sheet.axes(MARGIN + indent + index * across + 0.1, top, across - 0.2, lines * LINE)
        for model, part in rows.groupby("model", sort=False):
            value, low, high = _estimates(part, metric)
            style = scope.line_style(str(model))
            axes.plot(*_strokes(part["line"].to_numpy(float), low, high)[::-1], color=style["color"])
            axes.plot(value, part["line"], markersize=4.5, linewidth=0, **style)
        axes.hlines(
            rows["line"], 0, 1, "#f0f1f3", linewidth=0.5, transform=axes.get_yaxis_transform(), zorder=0
        )
        axes.set(ylim=(lines - 0.5, -0.5), yticks=[])
        axes.spines["left"].set_visible(False)
        _frame(axes, "x", rows, metric)
        sheet.title(axes, METRICS[metric].title)


def _measured(rows: pd.DataFrame, metrics: Sequence[str]) -> list[str]:
    return [metric for metric in metrics if rows[metric].notna().any()]


def _estimates(rows: pd.DataFrame, metric: str) -> NDArray[np.float64]:
    """Values, lower ends and upper ends, in the units shown."""
    columns = [rows[metric + part].to_numpy(float, na_value=np.nan) for part in ("", "_low", "_high")]
    return METRICS[metric].scale * np.array(columns)


def _strokes(
    places: NDArray[np.float64], low: NDArray[np.float64], high: NDArray[np.float64]
) -> NDArray[np.float64]:
    """All intervals as one broken line, which draws much faster than error bars."""
    gap = np.full(len(places), np.nan)
    return np.array([np.repeat(places, 3), np.column_stack([low, high, gap]).ravel()])


def _frame(axes: Axes, direction: Literal["x", "y"], rows: pd.DataFrame, name: str) -> None:
    """The scale, grid and reference line of the axis that shows a metric."""
    metric, estimates = METRICS[name], _estimates(rows, name)
    axis, set_limits = (axes.xaxis, axes.set_xlim) if direction == "x" else (axes.yaxis, axes.set_ylim)
    if np.isnan(estimates[0]).all():
        axes.text(0.5, 0.5, "not known", color=GREY, ha="center", transform=axes.transAxes)
        axis.set_ticks([])
        return
    axes.grid(axis=direction)
    if metric.digits == 0:
        axis.set_major_formatter(EngFormatter(sep=""))
    if metric.share or metric.digits == 0:  # shares and lengths start at zero
        most = max(1.0, np.nanmax(estimates))
        set_limits(-0.05 * most, 1.05 * most)
    if metric.reference is not None:
        draw_line = axes.axvline if direction == "x" else axes.axhline
        draw_line(metric.reference, color=GREY, linewidth=0.6)
