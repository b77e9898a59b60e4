"""Every file of the report, as bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.report.leaderboard import HOW_TO_READ, leaderboard_frame, titled_tables
from analyzer.report.page.blocks import pictures
from analyzer.report.page.render import render_page
from analyzer.report.page.sections import sections
from analyzer.report.tables import csv_bytes, latex_table, markdown_table

if TYPE_CHECKING:
    from analyzer.study import Study


def render_files(study: Study) -> dict[str, bytes]:
    """The page, the figures and the leaderboard, by their paths in the output folder."""
    parts = sections(study)
    files = {"report.html": render_page(study, parts), **_leaderboard_files(study)}
    for picture in pictures(parts):
        files[f"figures/{picture.name}.png"] = picture.png
        files[f"figures/{picture.name}.pdf"] = picture.pdf
    return files


def _leaderboard_files(study: Study) -> dict[str, bytes]:
    tables = titled_tables(study)
    markdown = ["# Leaderboard", HOW_TO_READ, *(markdown_table(table, title) for title, table in tables)]
    latex = [
        r"% Needs \usepackage{booktabs,graphicx}",
        *(latex_table(table, f"{_spelled_out(title)}. {HOW_TO_READ}") for title, table in tables),
    ]
    return {
        "leaderboard.md": ("\n\n".join(markdown) + "\n").encode(),
        "leaderboard.tex": ("\n\n".join(latex) + "\n").encode(),
        "leaderboard.csv": csv_bytes(leaderboard_frame(study)),
    }


def _spelled_out(title: str) -> str:
    """A paper's readers do not know our tasks' short names."""
    task, colon, rest = title.partition(":")
    return {"kk": "Knights & Knaves", "countdown": "Countdown"}.get(task, task) + colon + rest
