"""From the paths that a user names to the files to read, each with its format."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from analyzer.errors import AhaError
from analyzer.logs.formats import FORMATS
from analyzer.logs.harness.file_names import is_results_file, is_samples_file, samples_beside
from analyzer.logs.json_lines import JsonLines, is_json_lines, shown
from analyzer.logs.log_file import Format, Options

# More than one, so that a bad first row is reported as that and does not hide its file.
ROWS_TO_RECOGNIZE = 10
FIELDS_SHOWN = 12
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")

LOG_SAMPLES_HINT = "lm_eval saves responses only when run with --log_samples and --output_path"


@dataclass
class Found:
    files: dict[Path, Format] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)


class _NoLog(AhaError):
    """A sound file that is no log."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{shown(path)}: {reason}.")
        self.reason = reason


def find_files(paths: Iterable[Path], options: Options) -> Found:
    found = Found()
    for path in paths:
        if os.path.isdir(path):
            _search(path, options, found)
        elif not os.path.exists(path):
            raise AhaError(
                f"{shown(path)} does not exist. Give a samples file, a JSON Lines file or a folder."
            )
        elif not path.is_file():
            raise AhaError(f"{shown(path)} is not a regular file. Save its content to one, and give that.")
        elif is_results_file(path):
            if not (samples := samples_beside(path)):
                found.skipped[path] = f"it has no samples files beside it; {LOG_SAMPLES_HINT}"
            found.files |= {file: _format_of(file, options) for file in samples}
        else:
            found.files[path] = _format_of(path, options)
    first_spelling = {path.resolve(): path for path in reversed(found.files)}
    return Found(
        {path: kind for path, kind in found.files.items() if first_spelling[path.resolve()] == path},
        {path: reason for path, reason in found.skipped.items() if path.resolve() not in first_spelling},
    )


def _search(folder: Path, options: Options, found: Found) -> None:
    formats: dict[Path, Format] = {}
    skipped: dict[Path, str] = {}
    damaged: dict[Path, AhaError] = {}
    for path in _walk(folder):
        if is_results_file(path) and not samples_beside(path):
            skipped[path] = "it has no samples files beside it"
        elif is_json_lines(path):
            try:
                formats[path] = _format_of(path, options)
            except _NoLog as error:
                skipped[path] = error.reason
            except AhaError as error:
                damaged[path] = error
    preferred = min(formats.values(), key=FORMATS.index, default=None)
    outranked = f"its folder has {FORMATS[0].NAME} files; name it by itself to read it as well"
    for path, problem in damaged.items():
        if preferred is not FORMATS[0] or is_samples_file(path):
            raise problem
        skipped[path] = "it is not valid JSON Lines"
    if preferred is None and _is_our_output(folder):
        skipped[folder] = "it holds the tables of an earlier analysis, and no logs"
    elif preferred is None:
        raise nothing_to_analyze([folder], skipped)
    found.files |= {path: kind for path, kind in formats.items() if kind is preferred}
    found.skipped |= skipped | {path: outranked for path, kind in formats.items() if kind is not preferred}


def nothing_to_analyze(paths: Iterable[Path], skipped: dict[Path, str]) -> AhaError:
    examples = "".join(f" Skipped {shown(path)}: {reason}." for path, reason in islice(skipped.items(), 3))
    return AhaError(f"Nothing to analyze in {', '.join(map(shown, paths))}: {LOG_SAMPLES_HINT}.{examples}")


def _is_our_output(folder: Path) -> bool:
    return (folder / "manifest.json").is_file() and (folder / "traces.csv").is_file()


def _walk(folder: Path) -> Iterator[Path]:
    """Files in name order. Links are followed once; hidden names (.git, .venv, ._copies) are passed over."""

    def refuse(error: OSError) -> None:
        raise AhaError(f"Cannot read the folder {shown(Path(error.filename))}: {error.strerror}.")

    visited: set[str] = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


def _format_of(path: Path, options: Options) -> Format:
    if path.suffix.lower() in TABLE_SUFFIXES:
        raise _NoLog(path, "it is a table; save it as JSON Lines, with an object for each row")
    lines = JsonLines(path)
    keys: dict[str, None] = {}
    for _, row in islice(lines.rows(), ROWS_TO_RECOGNIZE):
        for kind in FORMATS:
            if kind.recognizes(row, options):
                return kind
        keys |= dict.fromkeys(row)
    if not keys:
        raise _NoLog(path, "its only line is cut off" if lines.cut_line else "it is empty")
    wanted = options.fields.get("response", "response")
    present = ", ".join(map(repr, islice(keys, FIELDS_SHOWN)))
    raise _NoLog(path, f"its rows have no `{wanted}`; choose from {present} with --field response=NAME")
