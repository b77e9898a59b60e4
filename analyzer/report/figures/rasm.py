"""Figure 7: the density of RASM at each level (§4.1)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analyzer.report import missing
from analyzer.report.figures.loops import loop_views
from analyzer.report.figures.scope import Scope
from analyzer.report.figures.sheet import GREY, LINE, Sheet
from analyzer.report.missing import NoData

RIDGE_HEIGHT = 0.26  # inches from one level to the next
LEVEL_ROOM = 0.42
OVERLAP = 1.15  # the highest peak, in those steps
VISIBLE = 0.01  # of the highest peak; the axis ends where every curve is lower


def rasm_density_figure(scope: Scope) -> Figure:
    rows = scope.rows(scope.study.rasm_density, with_any=["density"])
    if rows.empty:
        raise NoData(*(missing.MORE_SCORES if scope.study.traces["rasm"].notna().any() else missing.SCORES))
    with scope.new_sheet() as sheet:
        for view in loop_views(sheet, rows, ["rasm", "density"]):
            _draw_panels(sheet, scope, view(rows).dropna(subset="density"))
    return sheet.figure


def _draw_panels(sheet: Sheet, scope: Scope, rows: pd.DataFrame) -> None:
    peaks = rows.groupby(["model", "task", "level"], dropna=False)["density"].transform("max")
    visible = rows.loc[rows["density"] >= VISIBLE * peaks, "rasm"]
    parts = [
        (str(task), models, of_task[of_task["model"].isin(models)])
        for task, of_task in rows.groupby("task")
        for models in _pairs_and_singles(scope, list(of_task["model"].unique()))
    ]
    height = max(1.5, RIDGE_HEIGHT * max(part["level"].nunique() for _, _, part in parts))
    above = 0.1 + LINE * (1 + max(len(models) for _, models, _ in parts))
    panels = sheet.panels(len(parts), min(4, len(parts)), height, left=LEVEL_ROOM, above=above)
    for axes, (task, models, part) in zip(panels, parts, strict=False):
        _draw_ridges(axes, scope, part)
        sheet.title(axes, task)
        names = [(scope.looks[model].colour, scope.names[model]) for model in models]
        sheet.key([axes], names, outdent=LEVEL_ROOM, lift=LINE)
        axes.set(xlabel="RASM", xlim=(min(-1, visible.min()), max(1, visible.max())))


def _pairs_and_singles(scope: Scope, models: list[str]) -> list[list[str]]:
    named = scope.study.pairs[["model", "baseline"]].to_numpy().tolist()
    pairs = [pair for pair in named if set(pair) <= set(models)]
    singles = [[model] for model in models if not any(model in pair for pair in pairs)]
    return sorted(pairs + singles, key=lambda members: models.index(members[0]))


def _draw_ridges(axes: Axes, scope: Scope, rows: pd.DataFrame) -> None:
    levels = rows.groupby("level", dropna=False)
    stretch = OVERLAP / rows["density"].max()
    for base, (_, at_level) in enumerate(levels):
        for model, curve in at_level.groupby("model", sort=False):
            look = scope.looks[str(model)]
            x, y = curve["rasm"].to_numpy(float), base + stretch * curve["density"].to_numpy(float)
            axes.fill(np.r_[x[0], x, x[-1]], np.r_[base, y, base], color=look.colour, alpha=0.18, linewidth=0)
            axes.plot(x, y, color=look.colour, linestyle=look.line, linewidth=0.9)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set_ylim(-0.05, len(levels) - 1 + OVERLAP + 0.05)
    if rows["level"].notna().any():
        axes.set_yticks(
            range(len(levels)), ["–" if pd.isna(level) else f"{level:.0f}" for level, _ in levels]
        )
        axes.set_ylabel("Level")
        axes.grid(axis="y")
    else:
        axes.set(yticks=[], ylabel="Density")
