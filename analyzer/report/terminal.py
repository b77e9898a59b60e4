"""The leaderboard and single traces in a terminal.

Everything from a study reaches rich as `Text`, in which it reads no markup and no emoji codes.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from analyzer.report.cells import Cell, Table
from analyzer.report.escaping import one_line, printable
from analyzer.report.leaderboard import HOW_TO_READ, titled_tables
from analyzer.report.responses import Response, Responses
from analyzer.report.tables import MISSING

if TYPE_CHECKING:
    from analyzer.study import Study

NAME_SHARE = 0.3  # of the terminal's width that model names keep; longer names may wrap
GAP = 2  # between columns


def print_summary(study: Study, console: Console) -> None:
    """The leaderboard, then the notices and what was skipped."""
    for title, table in titled_tables(study):
        _print_table(table, title, console)
    console.print(Text(HOW_TO_READ, "dim"))
    for notice in study.manifest["notices"]:
        console.print(Text.assemble(("Notice: ", "yellow"), one_line(notice)))
    for skipped in study.manifest["skipped"]:
        line = one_line(f"{skipped['path']}: {skipped['reason']}")
        console.print(Text.assemble(("Skipped ", "yellow"), line), soft_wrap=True)


def print_trace(study: Study, trace: int, console: Console) -> None:
    """One response in full, with its reflections and landmarks marked."""
    response = Responses(study)[trace]
    console.print(Text(one_line(f"Trace {trace}: {response.row['model']}, {response.place}"), "bold"))
    console.print(Text(", ".join([response.outcome or "not graded", *response.facts])))
    if response.prompt is not None:
        console.rule("Prompt")
        console.print(Text(printable(response.prompt)), soft_wrap=True)
    console.rule("Response")
    console.print(_marked_text(response), soft_wrap=True)


def _marked_text(response: Response) -> Text:
    sentences = response.sentences
    starts, ends = (set(sentences[name][response.reflections]) for name in ("start", "end"))
    landmarks = response.landmarks
    cuts = sorted({0, *starts, *ends, *(landmark.offset for landmark in landmarks)})
    text, style = Text(), ""
    for start, end in zip(cuts, [*cuts[1:], len(response.text)], strict=True):
        style = "bold yellow" if start in starts else "" if start in ends else style
        for landmark in landmarks:
            if landmark.offset == start:
                text.append(f"⟦{landmark.label}⟧", "reverse")
        text.append(printable(response.text[start:end]), style)
    return text


def _print_table(table: Table, title: str, console: Console) -> None:
    console.print(Text(one_line(title), "bold underline"))
    for part, widths in _parts_that_fit(table, console.width):
        grid = rich.table.Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0)
        )
        for column, width in zip(part.columns, widths, strict=True):
            grid.add_column(
                Text(column.title),
                justify="right" if column.numeric else "left",
                width=width,
                overflow="fold",
            )
        for row in part.groups[0].rows:
            grid.add_row(*map(_cell_text, row))
        console.print(grid)
        console.print()
    if notes := table.groups[0].notes:
        console.print(Text("".join(f"{one_line(note)}\n" for note in notes)))


def _cell_text(cell: Cell) -> Text:
    details = [(f"\n{line}", "dim") for line in cell.details]
    return Text.assemble(one_line(cell.text) or MISSING, *details)


def _parts_that_fit(table: Table, width: int) -> Iterator[tuple[Table, list[int]]]:
    """Deals the columns out over several tables, each with the names, so that no number wraps."""
    needs = []
    for index, column in enumerate(table.columns):
        lines = [line for row in table.groups[0].rows for line in _cell_text(row[index]).plain.split("\n")]
        needs.append(max(map(cell_len, [*column.title.split(), *lines])))

    def room_for_names(part: list[int]) -> int:
        return width - sum(needs[index] + GAP for index in part)

    parts = [[1]]
    for index in range(2, len(needs)):
        if room_for_names([*parts[-1], index]) < min(needs[0], NAME_SHARE * width):
            parts.append([])
        parts[-1].append(index)
    for part in parts:
        names = max(1, min(needs[0], room_for_names(part)))
        yield table.select([0, *part]), [names, *(needs[index] for index in part)]
