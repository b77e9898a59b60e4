"""The result of an analysis, and its folder on disk."""

import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from analyzer.folder import MANIFEST, check_destination, write_folder
from analyzer.report.plots import Plots
from analyzer.report.tables import csv_bytes
from analyzer.stored import read_tables, stored_at

# Too large to be of use in a spreadsheet.
PARQUET_ONLY = ("sentences", "responses", "projections", "rasm_density")


@dataclass(frozen=True, eq=False, repr=False)
class Study(Plots):
    """Every table of an analysis, as docs/outputs.md describes them."""

    models: pd.DataFrame
    traces: pd.DataFrame
    responses: pd.DataFrame
    sentences: pd.DataFrame
    summary: pd.DataFrame
    overall: pd.DataFrame
    pairs: pd.DataFrame
    differences: pd.DataFrame
    openers: pd.DataFrame
    uncertain_sentences: pd.DataFrame
    positions: pd.DataFrame
    rasm_density: pd.DataFrame
    latent: pd.DataFrame
    projections: pd.DataFrame
    claims: pd.DataFrame
    reflection: pd.DataFrame
    checkpoints: pd.DataFrame
    manifest: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Study of {len(self.traces):,} responses from {len(self.models)} model(s)>"

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the tables, the figures and the report, and return the report's path."""
        from analyzer.report.files import render_files

        folder = Path(folder).expanduser()
        check_destination(folder, ALWAYS_WRITTEN)
        files = render_files(self)
        for name in TABLES:
            table = getattr(self, name)
            files[stored_at(name)] = table.to_parquet(index=False, compression="zstd")
            if name not in PARQUET_ONLY:
                files[f"{name}.csv"] = csv_bytes(table)
        manifest = self.manifest | {"files": sorted(files)}
        write_folder(folder, {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"} | files)
        return folder / "report.html"


TABLES = [field.name for field in fields(Study) if field.name != "manifest"]
# Known before any work is done, so that a folder in which they would replace other files is refused early.
ALWAYS_WRITTEN = (
    *(MANIFEST, "report.html", "leaderboard.md", "leaderboard.tex", "leaderboard.csv"),
    *map(stored_at, TABLES),
    *(f"{name}.csv" for name in TABLES if name not in PARQUET_ONLY),
)


def load(folder: str | os.PathLike[str]) -> Study:
    """The study that `Study.save` or the command line wrote to this folder."""
    tables, manifest = read_tables(Path(folder).expanduser(), TABLES)
    return Study(**tables, manifest=manifest)
