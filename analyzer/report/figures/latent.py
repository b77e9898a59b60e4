"""Figure 8: difficulty in the hidden states (§4.2), and the controls that it needs."""

from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from analyzer.errors import AhaError
from analyzer.report import missing
from analyzer.report.colours import MARKERS
from analyzer.report.figures.scope import Scope
from analyzer.report.figures.sheet import GREY, INK, LINE
from analyzer.report.missing import NoData

LAYERS_SHOWN = 4  # evenly spaced, from the first to the last
CHANCE_COLOUR = "#d3d8de"
_CONTROLS: dict[str, tuple[dict[str, Any], str]] = {
    "length": ({"color": GREY, "linestyle": "dashed", "linewidth": 0.9}, "Prompt length alone"),
    "residual": ({"color": INK, "linestyle": "dotted", "linewidth": 1.1}, "Length regressed out"),
}


def hidden_states_figure(scope: Scope, task: str = "all") -> Figure:
    scores = _scores(scope, task)
    points = scope.study.projections
    points = points[(points["task"] == task) & points["model"].isin(list(scores))]
    levels, tasks = sorted(points["level"].unique()), sorted(points["family"].unique())
    colours = matplotlib.colormaps["viridis"](np.linspace(0, 0.95, len(levels)))
    markers = {name: MARKERS[3 * index % len(MARKERS)] for index, name in enumerate(tasks)}
    with scope.new_sheet() as sheet:
        dots = [Line2D([], [], color=colour, marker="o", linestyle="none") for colour in colours]
        sheet.legend([(dot, f"Level {level}") for dot, level in zip(dots, levels, strict=True)], compact=True)
        if len(tasks) > 1:
            shapes = [(Line2D([], [], color=GREY, marker=markers[t], linestyle="none"), t) for t in tasks]
            sheet.legend(shapes, compact=True)
        for model, by_layer in scores.items():
            own = points[points["model"] == model]
            by_layer = by_layer[by_layer["layer"].isin(own["layer"])]
            picks = np.unique(np.linspace(0, len(by_layer) - 1, LAYERS_SHOWN).round().astype(int))
            sheet.heading(scope.names[model])
            panels = sheet.panels(len(picks), LAYERS_SHOWN, 1.15, left=0.58, above=0.18, below=0.36)
            for axes, row in zip(panels, by_layer.iloc[picks].to_dict("records"), strict=False):
                # Shuffled, or the level drawn last would hide the others.
                layer = own[own["layer"] == row["layer"]].sample(frac=1, random_state=0)
                size = float(np.clip(1500 / len(layer), 1.5, 16))
                for name, part in layer.groupby("family", observed=True):
                    shades = colours[np.searchsorted(levels, part["level"])]
                    shape = markers[str(name)]
                    axes.scatter(part["pc1"], part["pc2"], size, shades, marker=shape, lw=0, rasterized=True)
                silhouette = f"{row['silhouette_pc2']:.3f}".replace("-", "−")
                sheet.title(axes, f"Layer {row['layer']}, S = {silhouette}")
                axes.set(xlabel="PC1", ylabel="PC2")
                axes.yaxis.set_label_coords(-0.36, 0.5)  # clear of an early layer's ticks, such as −0.005
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
                    axis.set_major_formatter(_tick)
    return sheet.figure


def controls_figure(scope: Scope, task: str = "all") -> Figure:
    scores = _scores(scope, task)
    with scope.new_sheet() as sheet:
        sheet.legend(
            [
                (Line2D([], [], color=GREY, linewidth=1.6), "Hidden states (model's colour)"),
                *((Line2D([], [], **style), name) for style, name in _CONTROLS.values()),
                (Patch(color=CHANCE_COLOUR), "Chance (95%)"),
            ],
            compact=True,
        )
        panels = sheet.panels(2 * len(scores), 2 if len(scores) == 1 else 4, 1.2, above=0.4)
        for model, silhouettes, probes in zip(scores, panels[::2], panels[1::2], strict=False):
            rows, colour = scores[model], scope.looks[model].colour
            chance = rows[["chance_low", "chance_high"]].to_numpy(float).T
            silhouettes.fill_between(rows["layer"], *chance, color=CHANCE_COLOUR)
            _draw_scores(silhouettes, rows, colour, "silhouette_pc2", "silhouette")
            _draw_scores(probes, rows, colour, "probe_r2", "probe_r2")
            probes.set_ylim(max(-1.0, min(-0.05, probes.get_ylim()[0])), 1.05)
            sheet.title(silhouettes, "Silhouette on PC2")
            sheet.title(probes, "Probe R²")
            sheet.key([silhouettes, probes], [(colour, scope.names[model])], lift=LINE)
    return sheet.figure


def _tick(value: float, _: float) -> str:
    """Short enough for the margin: late layers reach thousands."""
    text = f"{value / 1000:g}k" if abs(value) >= 1000 else f"{round(value, 9):zg}"
    return text.replace("-", "−")


def _draw_scores(axes: Axes, rows: pd.DataFrame, colour: str, score: str, prefix: str) -> None:
    axes.plot(rows["layer"], rows[score].to_numpy(float), color=colour, linewidth=1.6, marker=".")
    for control, (style, _) in _CONTROLS.items():
        axes.plot(rows["layer"], rows[f"{prefix}_{control}"].to_numpy(float), **style)
    if rows[score].isna().all():
        axes.text(0.5, 0.5, "too few prompts", color=GREY, ha="center", transform=axes.transAxes)
    axes.set_xlabel("Layer")
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def _scores(scope: Scope, task: str) -> dict[str, pd.DataFrame]:
    """Each model's scores by layer."""
    latent = scope.study.latent.dropna(subset="silhouette_pc2").sort_values("layer")
    latent = latent[latent["model"].isin(scope.models)]
    if latent.empty:
        raise NoData(*missing.STATES)
    rows = latent[latent["task"] == task]
    if rows.empty:
        known = ", ".join(map(repr, latent["task"].unique()))
        raise AhaError(f"There are no hidden states for the task {task!r}. Choose from: {known}.")
    return {model: rows[rows["model"] == model] for model in scope.models if (rows["model"] == model).any()}
