"""Untrusted text in figures."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import groupby, takewhile

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

from analyzer.report.escaping import code_point, one_line

# Both ship with matplotlib, so a figure looks the same everywhere.
FONT, MONOSPACE = "DejaVu Sans", "DejaVu Sans Mono"
FONT_SIZE = 7.5
BOLD = 1.18  # bold type is at most about this much wider
LONGEST_LABEL = 200  # characters; no figure has room for more
_PIECE = re.compile(r"[0-9][0-9.]{0,7}|.", re.DOTALL)
_BEFORE_WORD = re.compile(r"(?=[-_ /=])")


@cache
def glyphs(family: str) -> frozenset[str]:
    """The characters that a font can draw."""
    return frozenset(map(chr, get_font(findfont(family)).get_charmap()))


@lru_cache(maxsize=1024)
def inches(text: str) -> float:
    font = FontProperties(family=FONT, size=FONT_SIZE)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def label(text: str, width: float, others: Iterable[str] = ()) -> str:
    """`text` on one line of at most `width` inches.

    It is shortened from the middle, and the words that tell it from `others` go last.
    """
    # A number or an escape is kept whole or not at all: a part of 14B would read as 4B.
    pieces = {
        piece.start(): "".join(
            char if char in glyphs(FONT) else code_point(char) for char in one_line(piece[0])
        )
        for piece in _PIECE.finditer(text)
    }
    telling = {place for other in others if other != text for place in _first_difference(text, other)}
    ranked = sorted(pieces, key=lambda place: (place not in telling, min(2 * place, len(text) - 1 - place)))
    count = min(len(pieces), LONGEST_LABEL)
    while True:
        runs = groupby(pieces, set(ranked[:count]).__contains__)
        shown = "".join("".join(pieces[place] for place in run) if kept else "…" for kept, run in runs)
        needed = inches(shown)
        if needed <= width or count == 0:
            return shown
        count = min(count - 1, round(count * width / needed))


def _first_difference(text: str, other: str) -> range:
    """The places of the first word of `text` that is not as in `other`."""
    words = _BEFORE_WORD.split(text)
    pairs = zip(words, _BEFORE_WORD.split(other), strict=False)
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return range(len("".join(words[:shared])), len("".join(words[: shared + 1])))


@lru_cache(maxsize=32)
def distinct_labels(texts: tuple[str, ...], width: float) -> dict[str, str]:
    """A label for each text. Those that would still look alike are numbered."""
    shown = {text: label(text, width, texts) for text in texts}
    uses = Counter(shown.values())
    for number, (text, short) in enumerate(shown.items(), 1):
        if uses[short] > 1:
            shown[text] = f"{label(text, width - inches(f' #{number}'), texts)} #{number}"
    return shown


def short_names(models: Iterable[str]) -> dict[str, str]:
    """Names without their organisation or folder, unless that makes two alike."""
    short = {}
    for model in models:
        path, bracket, settings = model.partition(" [")
        short[model] = path.rstrip("/").rpartition("/")[2] + bracket + settings
    uses = Counter(short.values())
    return {model: name if uses[name] == 1 else model for model, name in short.items()}
