"""Figure 3: what sentences start with (§3.1)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from analyzer.errors import AhaError
from analyzer.report import missing
from analyzer.report.figures.labels import label
from analyzer.report.figures.scope import Scope
from analyzer.report.figures.sheet import GREY, Sheet, new_sheet
from analyzer.report.missing import NoData

EACH_WAY = 7  # openers on each side of a pair's contrast
COMMONEST = 10  # openers of a model without a pair
WORD_ROOM = 0.8  # inches; fits "Understanding"


@dataclass(frozen=True)
class _Panel:
    openers: list[str]
    shares: dict[str, pd.Series]  # by model
    n_gained: int = 0  # how many of the openers, from the top, the first model uses more


def openers_figure(scope: Scope, unit: str = "word") -> Figure:
    if unit not in ("word", "token"):
        raise AhaError(f"The unit of openers is 'word' or 'token', not {unit!r}.")
    table = scope.study.openers
    table = table[(table["unit"] == unit) & table["model"].isin(scope.models)]
    if table.empty:
        raise NoData(*(missing.SENTENCES if unit == "word" else missing.SCORES))
    contrasts = table.dropna(subset="contrast").groupby(["model", "baseline"], observed=True)
    pairs = [_contrast(str(model), str(baseline), rows) for (model, baseline), rows in contrasts]
    pairs.sort(key=lambda panel: scope.models.index(next(iter(panel.shares))))
    paired = {model for panel in pairs for model in panel.shares}
    singles = [
        _commonest(model, table[table["model"] == model])
        for model in scope.models
        if model not in paired and (table["model"] == model).any()
    ]
    with new_sheet() as sheet:
        if pairs:
            sheet.heading(f"First {unit}s whose share differs most within a pair (% of sentences)")
            columns = _columns(len(pairs))
            panels = sheet.panels(len(pairs), columns, 2.0, left=WORD_ROOM + 0.05, above=0.36, below=0.28)
            for axes, panel in zip(panels, pairs, strict=False):
                _draw(sheet, axes, scope, panel)
        if singles:
            sheet.heading(f"Commonest first {unit}s of each model without a pair (% of sentences)")
            panels = sheet.panels(
                len(singles), _columns(len(singles)), 1.3, left=WORD_ROOM + 0.05, above=0.22, below=0.28
            )
            for axes, panel in zip(panels, singles, strict=False):
                _draw(sheet, axes, scope, panel)
    return sheet.figure


def _columns(panels: int) -> int:
    return 2 if panels == 4 else min(3, panels)


def _contrast(model: str, baseline: str, rows: pd.DataFrame) -> _Panel:
    gained = rows[rows["contrast"] > 0].nlargest(EACH_WAY, "contrast")
    lost = rows[rows["contrast"] <= 0].nsmallest(EACH_WAY, "contrast")[::-1]
    shown = pd.concat([gained, lost])
    shares = {model: shown["share"], baseline: shown["baseline_share"]}
    return _Panel(list(shown["opener"]), shares, len(gained))


def _commonest(model: str, rows: pd.DataFrame) -> _Panel:
    shown = rows.drop_duplicates("opener").nlargest(COMMONEST, "share")
    return _Panel(list(shown["opener"]), {model: shown["share"]})


def _draw(sheet: Sheet, axes: Axes, scope: Scope, panel: _Panel) -> None:
    places = np.arange(len(panel.openers))
    thickness = 0.76 / len(panel.shares)
    for index, (model, shares) in enumerate(panel.shares.items()):
        middles = places + (index - (len(panel.shares) - 1) / 2) * thickness
        bars = [
            [(0, y - thickness / 2), (x, y - thickness / 2), (x, y + thickness / 2), (0, y + thickness / 2)]
            for x, y in zip(100 * shares, middles, strict=True)
        ]
        axes.add_collection(PolyCollection(bars, facecolor=scope.looks[model].colour, linewidth=0))
    beside = axes.get_yaxis_transform()
    for place, opener in enumerate(panel.openers):
        axes.text(-0.02, place, label(opener, WORD_ROOM), transform=beside, ha="right", va="center_baseline")
    if 0 < panel.n_gained < len(places):
        axes.axhline(panel.n_gained - 0.5, color=GREY, linewidth=0.5, linestyle="dotted")
    axes.set(
        ylim=(max(len(places), COMMONEST // 2) - 0.4, -0.6),
        yticks=[],
        xlim=(0, 105 * max(s.max() for s in panel.shares.values())),
    )
    axes.grid(axis="x")
    sheet.key([axes], [(scope.looks[model].colour, scope.names[model]) for model in panel.shares], WORD_ROOM)
