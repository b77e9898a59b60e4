"""Figure 3: what sentences start with (§3.1)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from analyzer.errors import AhaError
from analyzer.report import missing
from analyzer.report.figures.labels import distinct_labels, inches, label
from analyzer.report.figures.loops import loop_views
from analyzer.report.figures.scope import Scope
from analyzer.report.figures.sheet import GREY, Sheet
from analyzer.report.missing import NoData
from analyzer.stats.openers import opener_table
from analyzer.stats.samples import Samples, Sentences

EACH_WAY = 7  # openers on each side of a pair's contrast
COMMONEST = 10  # openers of a model that is drawn alone
WORD_ROOM, MOST_WORD_ROOM = 0.8, 1.2  # inches; they fit "Understanding", and two code points


@dataclass(frozen=True)
class _Panel:
    openers: list[str]
    shares: dict[str, pd.Series]  # by model
    n_gained: int = 0  # how many of the openers, from the top, the first model uses more


def openers_figure(scope: Scope, unit: str = "word") -> Figure:
    if unit not in ("word", "token"):
        raise AhaError(f"The unit of openers is 'word' or 'token', not {unit!r}.")
    table = _table(scope)
    table = table[(table["unit"] == unit) & table["model"].isin(scope.models)]
    if table.empty:
        raise NoData(*(missing.SENTENCES if unit == "word" else missing.SCORES))
    with scope.new_sheet() as sheet:
        for view in loop_views(sheet, table, ["share", "contrast"]):
            pairs, singles = _panels(scope, view(table))
            _draw_all(sheet, scope, pairs, f"First {unit}s whose share differs most within a pair", 2.0)
            _draw_all(sheet, scope, singles, f"Commonest first {unit}s", 1.3)
    return sheet.figure


def _table(scope: Scope) -> pd.DataFrame:
    study = scope.study
    pairs = study.pairs[study.pairs["model"].isin(scope.models)]
    chosen = pairs[pairs["baseline"].isin(scope.models)]
    if len(chosen) == len(pairs):
        return study.openers
    # The study counts a paired model only on the puzzles of its baseline, which is now left out.
    samples = Samples(study.traces, study.models["model"].tolist())
    return opener_table(samples, Sentences(study.traces, study.sentences), chosen)


def _panels(scope: Scope, table: pd.DataFrame) -> tuple[list[_Panel], list[_Panel]]:
    """Those of the pairs, and those of the other models."""
    table = table[(table["share"] > 0) | (table["contrast"] < 0)]
    contrasts = table.dropna(subset="contrast").groupby(["model", "baseline"], observed=True)
    pairs = [_contrast(str(model), str(baseline), rows) for (model, baseline), rows in contrasts]
    pairs.sort(key=lambda panel: scope.models.index(next(iter(panel.shares))))
    alone = set(table["model"]) - {model for panel in pairs for model in panel.shares}
    return pairs, [
        _commonest(model, table[table["model"] == model]) for model in scope.models if model in alone
    ]


def _contrast(model: str, baseline: str, rows: pd.DataFrame) -> _Panel:
    gained = rows[rows["contrast"] > 0].nlargest(EACH_WAY, "contrast")
    lost = rows[rows["contrast"] <= 0].nsmallest(EACH_WAY, "contrast")[::-1]
    shown = pd.concat([gained, lost])
    shares = {model: shown["share"], baseline: shown["share"] - shown["contrast"]}
    return _Panel(list(shown["opener"]), shares, len(gained))


def _commonest(model: str, rows: pd.DataFrame) -> _Panel:
    shown = rows.drop_duplicates("opener").nlargest(COMMONEST, "share")
    return _Panel(list(shown["opener"]), {model: shown["share"]})


def _draw_all(sheet: Sheet, scope: Scope, panels: list[_Panel], heading: str, height: float) -> None:
    if not panels:
        return
    sheet.heading(f"{heading} (% of sentences)")
    room = max(
        WORD_ROOM, *(inches(label(word, MOST_WORD_ROOM)) for panel in panels for word in panel.openers)
    )
    columns, above = 2 if len(panels) == 4 else min(3, len(panels)), 0.08 + 0.14 * len(panels[0].shares)
    grid = sheet.panels(len(panels), columns, height, left=room + 0.05, above=above, below=0.28)
    for axes, panel in zip(grid, panels, strict=False):
        _draw(sheet, axes, scope, panel, room)


def _draw(sheet: Sheet, axes: Axes, scope: Scope, panel: _Panel, word_room: float) -> None:
    places = np.arange(len(panel.openers))
    thickness = 0.76 / len(panel.shares)
    for index, (model, shares) in enumerate(panel.shares.items()):
        middles = places + (index - (len(panel.shares) - 1) / 2) * thickness
        bars = [
            [(0, y - thickness / 2), (x, y - thickness / 2), (x, y + thickness / 2), (0, y + thickness / 2)]
            for x, y in zip(100 * shares, middles, strict=True)
        ]
        axes.add_collection(PolyCollection(bars, facecolor=scope.looks[model].colour, linewidth=0))
    beside = offset_copy(axes.get_yaxis_transform(), sheet.figure, x=-0.05)
    for place, word in enumerate(distinct_labels(tuple(panel.openers), word_room).values()):
        axes.text(0, place, word, transform=beside, ha="right", va="center_baseline")
    if 0 < panel.n_gained < len(places):
        axes.axhline(panel.n_gained - 0.5, color=GREY, linewidth=0.5, linestyle="dotted")
    axes.set(
        ylim=(max(len(places), COMMONEST // 2) - 0.4, -0.6),
        yticks=[],
        xlim=(0, 105 * max(s.max() for s in panel.shares.values())),
    )
    axes.grid(axis="x")
    sheet.key([axes], [(scope.looks[model].colour, scope.names[model]) for model in panel.shares], word_room)
