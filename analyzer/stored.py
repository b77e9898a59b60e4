"""Reading the tables of a saved study, in any format version that was ever released."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow

from analyzer.errors import AhaError
from analyzer.folder import read_manifest
from analyzer.manifest import FORMAT_KEY, FORMAT_VERSION

# The columns that each version added, with their types. In an older study they are empty.
ADDED_COLUMNS = {
    2: {
        "models": {"subfolder": "string", "peft": "string"},
        "traces": {"graded_by": "string"},
        "differences": {"not_comparable": "string"},
        "rasm_density": {"rasm_before_loop": "float64", "density_before_loop": "float64"},
    }
}


def stored_at(table: str) -> str:
    return "sentences.parquet" if table == "sentences" else f"tables/{table}.parquet"


def read_tables(folder: Path, names: Iterable[str]) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """These tables and the manifest, brought up to today's format."""
    manifest = read_manifest(folder)
    if manifest is None:
        raise AhaError(f"{folder} holds no study. Make one with `aha-eval analyze PATH -o {folder}`.")
    version = manifest[FORMAT_KEY]
    if version not in range(1, FORMAT_VERSION + 1):
        raise AhaError(f"{folder} has format {version!r}. Upgrade aha-eval to open it.")
    try:
        tables = {name: pd.read_parquet(folder / stored_at(name)) for name in names}
    except (OSError, pyarrow.ArrowException) as error:
        raise AhaError(f"A table in {folder} cannot be read: {error}. Analyze the logs again.") from error
    for added in (columns for since, columns in ADDED_COLUMNS.items() if since > version):
        for name in added.keys() & tables.keys():
            tables[name] = tables[name].assign(**dict.fromkeys(added[name])).astype(added[name])
    del manifest["files"]
    return tables, manifest | {FORMAT_KEY: FORMAT_VERSION}
