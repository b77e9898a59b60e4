"""An output folder, in which we replace only the files that our own manifest lists."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from analyzer.atomic import write_atomically
from analyzer.errors import AhaError

MANIFEST = "manifest.json"


def read_manifest(folder: Path) -> dict[str, Any] | None:
    """None unless the folder has a manifest of ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    match manifest:
        case {"format_version": _, "versions": {"aha-eval": _}, "files": list()}:
            return manifest
    return None


def check_destination(folder: Path, names: Iterable[str]) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise AhaError(f"{nearest} is not a folder that can be written to. Choose another with -o.")
    ours = _our_files(folder)
    for name in names:
        if name not in ours and os.path.lexists(folder / name):
            raise AhaError(f"{folder / name} was not written by aha-eval. Move it, or choose another folder.")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write these, and remove what an earlier study left that this one lacks, such as a figure."""
    check_destination(folder, files)
    outdated = _our_files(folder) - files.keys()
    try:
        write_atomically({folder / name: data for name, data in files.items()})
        for figure in folder.glob("figures/*"):
            if figure.relative_to(folder).as_posix() in outdated:
                figure.unlink()
    except OSError as error:
        raise AhaError(f"Cannot write to {folder}: {error.strerror}.") from error


def _our_files(folder: Path) -> set[str]:
    manifest = read_manifest(folder)
    return {MANIFEST, *map(str, manifest["files"])} if manifest else set()
