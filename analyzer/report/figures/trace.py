"""Figure 4: responses with each sentence coloured by its probability (§3.2)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from analyzer.errors import AhaError
from analyzer.report import missing
from analyzer.report.colours import REFLECTION_COLOUR, SCALES
from analyzer.report.figures.labels import MONOSPACE, glyphs
from analyzer.report.figures.scope import Scope
from analyzer.report.figures.sheet import GREY, LINE, MARGIN, WIDTH, Sheet
from analyzer.report.metrics import METRICS
from analyzer.report.missing import NoData
from analyzer.report.responses import FORCED, Response, Responses

FONT_SIZE = 6.8
ADVANCE = 0.602 * FONT_SIZE / 72  # inches per character of the monospace font
COLUMNS = int((WIDTH - 2 * MARGIN) / ADVANCE)
ROW = 0.135
NAME_ROOM = WIDTH / 2
_WORD = re.compile(rf"\S{{1,{COLUMNS}}}")


@dataclass
class _Run:
    """The part of a sentence that lies on one line."""

    sentence: int
    line: int
    column: int
    text: str


def trace_figure(scope: Scope, numbers: Sequence[int], colour: str = "prob", lines: int = 20) -> Figure:
    """The first `lines` lines of each response. One without scores has its reflections coloured."""
    if colour not in SCALES:
        raise AhaError(f"Sentences are coloured by 'prob' or 'rasm', not {colour!r}.")
    everything = Responses(scope.study)
    responses = [everything[number] for number in numbers]
    if not responses:
        raise NoData(*missing.SENTENCES)
    scale = SCALES[colour]
    colours = LinearSegmentedColormap.from_list(colour, scale.colours)
    mapping = ScalarMappable(Normalize(scale.low, scale.high), colours)
    scored = [not np.isnan(response.sentences[colour]).all() for response in responses]
    with scope.new_sheet() as sheet:
        for response, has_scores in zip(responses, scored, strict=True):
            if has_scores:
                fills = [
                    to_hex(rgba, keep_alpha=True) for rgba in mapping.to_rgba(response.sentences[colour])
                ]
            else:
                fills = [REFLECTION_COLOUR if flag else "none" for flag in response.reflections]
            name = sheet.label(scope.names[response.row["model"]], NAME_ROOM)
            sheet.heading(f"{name}: {response.place} (trace {response.number})")
            _draw_text(sheet, response, fills, lines)
        if any(scored):
            sheet.text(MARGIN, sheet.top, f"{METRICS[colour].label} (reflections in bold)")
            bar = sheet.figure.colorbar(
                mapping,
                sheet.axes(2.7, sheet.top + 0.03, 2.5, 0.1),
                orientation="horizontal",
                extend="min" if colour == "prob" else "both",
            )
            bar.outline.set_linewidth(0.4)
            sheet.top += 0.3
        if not all(scored):
            sheet.legend([(Patch(color=REFLECTION_COLOUR), "Sentence that opens with a reflection word")])
    return sheet.figure


def _draw_text(sheet: Sheet, response: Response, fills: Sequence[str], lines: int) -> None:
    runs, most = [], sheet.room_for(min(lines, len(response.text)), ROW)
    for run in _runs(response):
        if run.line >= most:
            break
        runs.append(run)
    reflections = response.reflections
    boxes = []
    for run in runs:
        left, top = MARGIN + run.column * ADVANCE, sheet.top + run.line * ROW
        # One box for each missing glyph keeps the columns aligned.
        text = "".join(c if c in glyphs(MONOSPACE) and c.isprintable() else "□" for c in run.text)
        weight = "bold" if reflections[run.sentence] else "normal"
        sheet.text(left, top - 0.015, text, family=MONOSPACE, size=FONT_SIZE, weight=weight)
        start, end, bottom = left - ADVANCE / 4, left + (len(text) + 0.25) * ADVANCE, top + 0.92 * ROW
        boxes.append([(start, -top), (end, -top), (end, -bottom), (start, -bottom)])
    shades = [fills[run.sentence] for run in runs]
    sheet.figure.add_artist(PolyCollection(boxes, facecolors=shades, linewidth=0, transform=sheet.corner))
    shown, used = (runs[-1].sentence + 1, runs[-1].line + 1) if runs else (0, 0)
    sheet.top += used * ROW
    if shown < len(reflections):
        sheet.text(MARGIN, sheet.top, f"… and {len(reflections) - shown:,} more sentences", color=GREY)
        sheet.top += LINE
    sheet.top += 0.1


def _runs(response: Response) -> Iterator[_Run]:
    """Wraps the sentences into one paragraph, with a return sign where the response has a line break."""
    line = column = 0
    spans = zip(response.sentences["start"], response.sentences["end"], strict=True)
    for sentence, (start, end) in enumerate(spans):
        run = _Run(sentence, line, column, "")
        mark = f"⟦{FORCED}⟧" if response.sentences["forced"][sentence] else ""
        for word in _WORD.findall(re.sub(r"\s*\n\s*", "↵ ", mark + response.text[start:end].lstrip())):
            if column + len(word) > COLUMNS:
                if run.text:
                    yield run
                line, column = line + 1, 0
                run = _Run(sentence, line, column, "")
            run.text = f"{run.text} {word}".lstrip()
            column += len(word) + 1
        if run.text:
            yield run
