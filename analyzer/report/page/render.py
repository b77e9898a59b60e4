"""Fills the template. Styles, scripts, figures and traces all go inside the one file."""

from __future__ import annotations

import base64
import json
from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2

from analyzer.report.colours import Look, looks
from analyzer.report.escaping import one_line
from analyzer.report.figures.labels import short_names
from analyzer.report.page.blocks import Section, pictures
from analyzer.report.page.viewer import viewer
from analyzer.report.tables import MISSING

if TYPE_CHECKING:
    from analyzer.study import Study

PAGE_BYTES = 20_000_000  # of figures and traces; with its tables the page stays under an e-mail's 25 MB
LEAST_TRACE_BYTES = 4_000_000  # however many figures there are
STYLES = ("page.css", "viewer.css")
SCRIPTS = ("tables.js", "response.js", "pane.js", "viewer.js")
_SHAPES = {  # matplotlib's markers, as outlines in a square from -6 to 6
    "o": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "s": "M-3.7-3.7h7.4v7.4h-7.4z",
    "D": "M0-5L5 0L0 5L-5 0z",
    "^": "M0-4.5L4.5 4h-9z",
    "v": "M0 4.5L4.5-4h-9z",
    "p": "M0-4.6L4.5-1.3L2.8 4h-5.6L-4.5-1.3z",
    "<": "M-4.5 0L4-4.5v9z",
    ">": "M4.5 0L-4-4.5v9z",
    "h": "M0-4.7L4-2.3v4.6L0 4.7L-4 2.3v-4.6z",
    "X": "M-2.3-4.5L0-2.2L2.3-4.5L4.5-2.3L2.2 0L4.5 2.3L2.3 4.5L0 2.2L-2.3 4.5L-4.5 2.3L-2.2 0L-4.5-2.3z",
}


def render_page(study: Study, sections: list[Section]) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"line": _line, "base64": lambda data: base64.b64encode(data).decode()}
    environment.globals |= {
        "symbols": {model: _symbol(look) for model, look in looks(study).items()},
        "kind_of": lambda value: type(value).__name__,
        "MISSING": MISSING,
    }
    figure_bytes = sum(len(picture.png) for picture in pictures(sections)) * 4 // 3  # in base64
    page = environment.get_template("report.html").render(
        manifest=study.manifest,
        counts={
            "model": len(study.models),
            "task": study.traces["task"].nunique(),
            "response": len(study.traces),
            "sentence": len(study.sentences),
        },
        sections=sections,
        short_names=short_names(study.models["model"]),
        viewer=viewer(study, max(LEAST_TRACE_BYTES, PAGE_BYTES - figure_bytes)),
        styles=_assets(STYLES),
        scripts=_assets(SCRIPTS),
    )
    return page.encode(errors="replace")


def _assets(names: tuple[str, ...]) -> str:
    folder = files(__package__) / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def _symbol(look: Look) -> dict[str, str]:
    return {"d": _SHAPES[look.marker], "stroke": look.colour, "fill": look.fill}


def _line(value: object) -> str:
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))
