"""How each model looks, the same in every figure and on the page.

The models of a pair share a hue if they can. Line and fill tell them apart, so colour never stands alone.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from itertools import cycle, repeat
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analyzer.study import Study

# Okabe and Ito's colour-blind-safe set without its yellow and sky blue, which vanish when lightened,
# then three of Paul Tol's.
HUES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#444444", "#882255", "#999933")
MARKERS = "osD^vp<>hX"  # matplotlib's names
SHADES = {"solid": (0, 0.0), "dashed": (255, 0.4), "dotted": (0, 0.35)}  # a grey to mix in, and its share


@dataclass(frozen=True)
class Scale:
    """Background colours for sentences, evenly spaced from `low` to `high` and light enough to read on."""

    low: float
    high: float
    colours: tuple[str, ...]


SCALES = {
    # Cool for improbable and warm for probable, as in the paper's Figure 4. Few sentences fall below 0.4.
    "prob": Scale(0.4, 1.0, ("#6fa3dc", "#b3d1ee", "#eef2f4", "#fbc9a8")),
    "rasm": Scale(-8.0, 8.0, ("#b2a6dc", "#d9d4ee", "#f7f7f7", "#fee0b6", "#f7b058")),
}
REFLECTION_COLOUR = "#ffe9a0"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    line: str  # "solid", "dashed" for a baseline, "dotted" for an intervention

    @property
    def fill(self) -> str:
        return "#ffffff" if self.line == "dashed" else self.colour


def families(study: Study) -> list[list[str]]:
    """The models, with those that pairs connect kept together. Paired ones come first, baselines leading."""
    family_of = {model: [model] for model in study.models["model"]}
    for baseline, model in zip(study.pairs["baseline"], study.pairs["model"], strict=True):
        if model not in family_of[baseline]:
            joined = family_of[baseline] + family_of[model]
            family_of.update(dict.fromkeys(joined, joined))
    distinct = [family for model, family in family_of.items() if family[0] == model]
    return sorted(distinct, key=lambda family: len(family) == 1)


def looks(study: Study) -> dict[str, Look]:
    pairs = study.pairs
    baselines = set(pairs["baseline"]) - set(pairs["model"])
    intervened = set(pairs.loc[pairs["kind"] == "intervention", "model"])
    uses: Counter[str] = Counter()
    found = {}
    groups = families(study)
    hues = cycle(range(len(HUES)))
    for family in groups:
        lines = ["dashed" if m in baselines else "dotted" if m in intervened else "solid" for m in family]
        # Hues separate better than shades, so one is shared only to tell families apart, and only if each
        # member then has a shade of its own.
        shared = len(groups) > 1 and len(set(lines)) == len(lines)
        for model, line, hue in zip(family, lines, repeat(next(hues)) if shared else hues, strict=False):
            colour = _mix(HUES[hue], *SHADES[line]) if shared or len(family) > len(HUES) else HUES[hue]
            found[model] = Look(colour, MARKERS[(hue + uses[colour]) % len(MARKERS)], line)
            uses[colour] += 1
    return found


def _mix(colour: str, grey: int, share: float) -> str:
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(channel + (grey - channel) * share) for channel in channels).hex()
