"""Untrusted text in figures."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from analyzer.report.escaping import code_point, one_line

# Both ship with matplotlib, so a figure looks the same everywhere.
FONT, MONOSPACE = "DejaVu Sans", "DejaVu Sans Mono"
FONT_SIZE = 7.5
BOLD = 1.18  # bold type is at most about this much wider
LONGEST_LABEL = 200  # characters; no figure has room for more


@cache
def glyphs(family: str) -> frozenset[str]:
    """The characters that a font can draw."""
    return frozenset(map(chr, get_font(findfont(family)).get_charmap()))


def inches(text: str) -> float:
    font = FontProperties(family=FONT, size=FONT_SIZE)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def label(text: str, width: float) -> str:
    """`text` on one line of at most `width` inches, shortened in the middle, where names differ least."""
    line = "".join(char if char in glyphs(FONT) else code_point(char) for char in one_line(text))
    kept = min(len(line), LONGEST_LABEL)
    while True:
        shown = line if kept == len(line) else f"{line[: kept // 3]}…{line[len(line) - kept + kept // 3 :]}"
        needed = inches(shown)
        if needed <= width or kept == 0:
            return shown
        kept = min(kept - 1, int(kept * width / needed))


def short_names(models: Iterable[str]) -> dict[str, str]:
    """Names without their organisation or folder, unless that makes two alike."""
    short = {}
    for model in models:
        path, bracket, settings = model.partition(" [")
        short[model] = path.rstrip("/").rpartition("/")[2] + bracket + settings
    uses = Counter(short.values())
    return {model: name if uses[name] == 1 else model for model, name in short.items()}
