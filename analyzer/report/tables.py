"""Tables as CSV, Markdown and LaTeX."""

import re

import pandas as pd

from analyzer.report import escaping
from analyzer.report.cells import Cell, Table

MISSING = "–"
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """`frame` as CSV. Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    safe = frame.rename(columns=_as_text)
    for name in safe.columns:
        if not pd.api.types.is_numeric_dtype(safe[name]):
            safe[name] = pd.Series([_as_text(cell) for cell in safe[name]], index=safe.index, dtype=object)
    # With this line ending, a field that holds a lone carriage return is quoted too.
    return safe.to_csv(index=False, lineterminator="\r\n").encode(errors="replace")


def _as_text(cell: object) -> object:
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def markdown_table(table: Table, title: str) -> str:
    """A table of one group, under a heading."""
    (group,) = table.groups

    def text(cell: Cell) -> str:
        return " ".join([escaping.markdown(cell.text) or MISSING, *cell.details])

    rows = [
        [column.title for column in table.columns],
        ["---:" if column.numeric else "---" for column in table.columns],
        *([text(cell) for cell in row] for row in group.rows),
    ]
    lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return "\n\n".join([f"## {escaping.markdown(title)}", lines, *map(escaping.markdown, group.notes)])


def latex_table(table: Table, caption: str) -> str:
    """A table of one group as a float, shrunk if it is wider than the text. Needs booktabs and graphicx."""
    (group,) = table.groups

    def two_lines(row: list[Cell]) -> str:
        values = [escaping.latex(cell.text or MISSING) for cell in row]
        details = [escaping.latex(" ".join(cell.details).strip()) for cell in row]
        small = [rf"{{\scriptsize {detail}}}" if detail else "" for detail in details]
        return " & ".join(values) + " \\\\[-2pt]\n" + " & ".join(small) + r" \\"

    headings = [column.title.partition(" (") for column in table.columns]  # units go below, to save width
    alignment = "".join("r" if column.numeric else "l" for column in table.columns)
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{escaping.latex(' '.join([caption, *group.notes]))}}}",
        r"\smallskip\setlength{\tabcolsep}{3pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        two_lines([Cell(name, (bracket + unit,)) for name, bracket, unit in headings]),
        r"\midrule",
        *map(two_lines, group.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines)
