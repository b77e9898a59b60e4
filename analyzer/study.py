"""The result of an analysis, and its folder on disk."""

import json
import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from analyzer.errors import AhaError
from analyzer.folder import MANIFEST, check_destination, read_manifest, write_folder
from analyzer.manifest import FORMAT_KEY, FORMAT_VERSION
from analyzer.report.plots import Plots
from analyzer.report.tables import csv_bytes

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
        check_destination(folder)
        files = render_files(self)
        for name in TABLES:
            table = getattr(self, name)
            files[_stored_at(name)] = table.to_parquet(index=False, compression="zstd")
            if name not in PARQUET_ONLY:
                files[f"{name}.csv"] = csv_bytes(table)
        manifest = self.manifest | {"files": sorted(files)}
        write_folder(folder, {MANIFEST: json.dumps(manifest, indent=2).encode() + b"\n"} | files)
        return folder / "report.html"


TABLES = [field.name for field in fields(Study) if field.name != "manifest"]


def load(folder: str | os.PathLike[str]) -> Study:
    """The study that `Study.save` or the command line wrote to this folder."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    if manifest is None:
        raise AhaError(f"{folder} holds no study. Make one with `aha-eval analyze PATH -o {folder}`.")
    if manifest[FORMAT_KEY] != FORMAT_VERSION:
        raise AhaError(f"{folder} has format {manifest[FORMAT_KEY]!r}. Upgrade aha-eval to open it.")
    try:
        tables = {name: pd.read_parquet(folder / _stored_at(name)) for name in TABLES}
    except (OSError, pyarrow.ArrowException) as error:
        raise AhaError(f"A table in {folder} cannot be read: {error}. Analyze the logs again.") from error
    return Study(**tables, manifest={key: value for key, value in manifest.items() if key != "files"})


def _stored_at(table: str) -> str:
    return "sentences.parquet" if table == "sentences" else f"tables/{table}.parquet"
