"""A figure that grows downwards, laid out in inches.

Text keeps its size however many models there are, and drawing takes one pass: matplotlib's own layout
engines measure every label several times, which would be most of the report's time.
"""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2DBase, ScaledTranslation

from analyzer.report.figures.labels import BOLD, FONT, FONT_SIZE, distinct_labels, inches, label

WIDTH = 8.0  # type of 7.5 points is still 6 when a paper sets this at 6.5 inches
MAX_HEIGHT = 36.0  # beyond this a figure is of no use, and a browser or a PDF reader may refuse it
MARGIN = 0.08
LINE = 0.15  # the height of a line of text
TICK_GAP = 0.04  # the least room between two ticks' labels
DPI = 200
INK, GREY, FAINT = "#1f2328", "#656d76", "#e6e8eb"

_STYLE = {
    "font.family": FONT,
    "font.size": FONT_SIZE,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a name or an opener is a dollar sign
    "text.hinting": "no_hinting",  # hinting changes the width of text, which is measured without it
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.labelpad": 2,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": FONT_SIZE,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # a fixed place, or each title measures every tick to find one
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "lines.markeredgewidth": 0.9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "ps.fonttype": 42,
}


class ReportFigure(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        """Saves in the report's style, since matplotlib reads the type of font only now."""
        # PdfPages embeds its fonts when it closes, and garbles text that was set for another type.
        with matplotlib.style.context({} if isinstance(fname, PdfPages) else _STYLE):
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        """Lets a notebook show a figure that pyplot does not know of."""
        return figure_bytes(self, "png", dpi=DPI // 2)


def figure_bytes(figure: Figure, extension: str, dpi: int = DPI) -> bytes:
    buffer = io.BytesIO()
    undated = {"CreationDate": None} if extension == "pdf" else None
    with matplotlib.style.context(["default", _STYLE]):
        figure.savefig(buffer, format=extension, dpi=dpi, metadata=undated)
    return buffer.getvalue()


class Sheet:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = tuple(names)
        self.figure = ReportFigure((WIDTH, 1))
        self.top = MARGIN  # how far down the sheet is used
        self.overflowed = False
        # Inches from the upper left corner, whatever the final height.
        upper_left = ScaledTranslation(0, 1, cast(Affine2DBase, self.figure.transFigure))
        self.corner = self.figure.dpi_scale_trans + upper_left
        self._places: dict[Axes, tuple[float, float, float, float]] = {}

    def room_for(self, count: int, height: float) -> int:
        """How many of `count` things of this height still fit. The figure says if any were left out."""
        fitting = 0 if self.overflowed else min(count, max(0, int((MAX_HEIGHT - self.top) / height)))
        self.overflowed |= fitting < count
        return fitting

    def label(self, text: str, width: float) -> str:
        """`text` in at most `width` inches. The sheet's names stay distinct, wherever each stands."""
        return distinct_labels(self._names, width)[text] if text in self._names else label(text, width)

    def text(self, left: float, top: float, text: str, **style: Any) -> None:
        self.figure.text(left, -top - 0.75 * LINE, text, transform=self.corner, **style)

    def heading(self, text: str) -> None:
        if self.room_for(1, LINE):
            self.text(MARGIN, self.top + 0.04, self.label(text, WIDTH / BOLD), weight="bold")
            self.top += LINE + 0.06

    def banner(self, text: str) -> None:
        """A shaded heading across the sheet, over a part that has headings of its own."""
        if self.room_for(1, LINE):
            corner, height = (MARGIN / 2, -self.top), LINE + 0.06
            self.figure.add_artist(
                Rectangle(corner, WIDTH - MARGIN, -height, color=FAINT, transform=self.corner)
            )
            self.heading(text)
            self.top += 0.04

    def legend(
        self, entries: Sequence[tuple[Artist, str]], per_column: int = 1, compact: bool = False
    ) -> None:
        """A key across the sheet. Each column holds a multiple of `per_column` entries."""
        handle, row_height = 1.5 if compact else 3, 0.16
        handle_room = (handle + 2.2) * FONT_SIZE / 72
        names = [self.label(name, WIDTH - 2 * MARGIN - handle_room) for _, name in entries]
        widths = [inches(name) + handle_room for name in names]
        rows = per_column
        while rows < len(names) and _width_in_columns(widths, rows) > WIDTH - 2 * MARGIN:
            rows += per_column
        if not self.room_for(1, rows * row_height):
            return
        self.figure.legend(
            [artist for artist, _ in entries],
            names,
            ncols=math.ceil(len(names) / rows),
            loc="upper left",
            bbox_to_anchor=(MARGIN, -self.top),
            bbox_transform=self.corner,
            borderaxespad=0,
            handlelength=handle,
            columnspacing=1.2,
        )
        self.top += rows * row_height + 0.1

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._places[axes] = (left, top, width, height)
        axes.tick_params(length=2, width=0.6, pad=2, labelsize=FONT_SIZE - 0.5, color=GREY)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
        axes.xaxis.set_label_coords(0.5, -0.19 / height)
        axes.yaxis.set_label_coords(-0.3 / width, 0.5)
        return axes

    def panels(
        self,
        count: int,
        columns: int,
        height: float,
        *,
        indent: float = 0,
        left: float = 0.45,
        above: float = 0.22,
        below: float = 0.4,
    ) -> list[Axes]:
        """A grid of `count` panels, or as many as fit, each with room on three sides for its labels."""
        across, down = (WIDTH - 2 * MARGIN - indent) / columns, above + height + below
        rows = self.room_for(math.ceil(count / columns), down)
        places = [divmod(index, columns) for index in range(min(count, rows * columns))]
        first_left, first_top = MARGIN + indent + left, self.top + above
        self.top += rows * down
        return [
            self.axes(first_left + column * across, first_top + row * down, across - left - 0.1, height)
            for row, column in places
        ]

    def title(self, axes: Axes, *lines: str) -> None:
        width = self._places[axes][2] + 0.1
        axes.set_title("\n".join(self.label(line, width) for line in lines))

    def key(
        self, panels: Sequence[Axes], entries: Sequence[tuple[str, str]], outdent: float = 0, lift: float = 0
    ) -> None:
        """Names above a row of panels, each after a square of its colour."""
        left, top, _, _ = self._places[panels[0]]
        last_left, _, last_width, _ = self._places[panels[-1]]
        width = round(last_left + last_width - left + outdent - 0.05, 2)  # the same for every panel
        for index, (colour, name) in enumerate(entries):
            line = top - lift - 0.03 - (len(entries) - index) * LINE
            self.text(left - outdent, line, "■", color=colour)
            self.text(left - outdent + 0.13, line, self.label(name, width))

    def _finish(self) -> None:
        if self.overflowed:
            note = (
                "More did not fit. The study's plot methods take models= and tasks= to choose what is drawn."
            )
            self.text(MARGIN, self.top, note, color=GREY)
            self.top += LINE
        total = self.top + MARGIN
        self.figure.set_size_inches(WIDTH, total)
        for axes, (left, top, width, height) in self._places.items():
            axes.set_position((left / WIDTH, 1 - (top + height) / total, width / WIDTH, height / total))
            _thin_ticks(axes, width)
        # matplotlib 3.11 embeds a font once more for its ligatures, which takes longer than the drawing.
        if hasattr(Text, "set_fontfeatures"):
            for text in self.figure.findobj(Text):
                text.set_fontfeatures(["-liga"])


def _thin_ticks(axes: Axes, width: float) -> None:
    """Drops ticks of the horizontal axis until their labels stand apart. Zero stays if it can."""
    low, high = axes.get_xlim()
    ticks = np.array([tick for tick in axes.get_xticks() if low <= tick <= high])
    if len(ticks) < 3:
        return
    needed = TICK_GAP + max(map(inches, axes.xaxis.get_major_formatter().format_ticks(list(ticks))))
    stride = math.ceil(needed / (width * np.diff(ticks).min() / (high - low)))
    if stride > 1:
        kept = ticks[np.abs(ticks).argmin() % stride :: stride]
        axes.set_xticks(kept if len(kept) > 1 else ticks[[0, -1]])


def _width_in_columns(widths: Sequence[float], rows: int) -> float:
    """Of entries dealt into columns as a legend deals them."""
    return sum(column.max() for column in np.array_split(widths, math.ceil(len(widths) / rows)))


@contextmanager
def new_sheet(names: Iterable[str]) -> Iterator[Sheet]:
    """A sheet to draw on in the report's style. The caller's own matplotlib settings come back after."""
    with matplotlib.style.context(["default", _STYLE]):
        sheet = Sheet(names)
        yield sheet
        sheet._finish()
