"""`open_logs`: survey the files, drop the copies, name the runs, and stream the traces."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from analyzer.errors import AhaError
from analyzer.logs import harness
from analyzer.logs.copies import find_copies
from analyzer.logs.discovery import Found, find_files, nothing_to_analyze
from analyzer.logs.formats import FORMATS
from analyzer.logs.json_lines import shown
from analyzer.logs.log_file import LogFile, Options
from analyzer.logs.naming import name_runs, run_key
from analyzer.logs.numbering import Numbering
from analyzer.logs.plain import FIELDS
from analyzer.logs.symptoms import Symptoms
from analyzer.trace import Run, Trace
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags

PathLike = str | os.PathLike[str]


class Logs:
    """Surveyed logs. `inputs` and `notices` are complete once `traces` is exhausted."""

    def __init__(self, files: list[LogFile], found: Found, tags: ThinkTags) -> None:
        self._files = files
        recorded = (file.details["think_tags"] for file in files if "think_tags" in file.details)
        self.tags: ThinkTags = tuple(dict.fromkeys([*recorded, *tags]))  # with those that the runs were given
        self._formats = found.files
        self._runs = name_runs(source for file in files for source in file.sources)
        self.runs: dict[str, Run] = {run.name: run for run in self._runs.values()}
        self.skipped = [{"path": shown(path), "reason": reason} for path, reason in found.skipped.items()]
        self.inputs: list[dict[str, Any]] = []
        self.notices: list[str] = []

    def traces(self) -> Iterator[Trace]:
        """Every response once, with one line in memory at a time."""
        numbering, symptoms = Numbering(), Symptoms()
        self.inputs = []
        concerned: dict[str, list[Path]] = defaultdict(list)
        for file in self._files:
            names = {source.model: self._runs[run_key(source)].name for source in file.sources}
            responses = 0
            for given in file.read():
                if given.model not in names:
                    raise AhaError(f"{shown(file.path)} changed while it was read. Let its run finish first.")
                trace = numbering.number(replace(given, model=names[given.model]))
                responses += 1
                symptoms.observe(trace)
                yield trace
            described = {"path": shown(file.path), "format": self._formats[file.path].NAME}
            self.inputs.append(described | {"responses": responses} | file.details)
            for text in file.notices:
                concerned[text].append(file.path)
        self.notices = [
            *symptoms.notices(),
            *(f"{_some(paths)}: {text}" for text, paths in concerned.items()),
        ]

    def order(self, traces: Sequence[Trace]) -> list[int]:
        """The indices of what `traces` gave, with each samples file sorted by doc.

        The harness logs one process's docs after another's, and their number must not change a table.
        """
        order: list[int] = []
        for described in self.inputs:
            own = range(len(order), len(order) + described["responses"])
            by_doc = described["format"] == harness.NAME
            order += sorted(own, key=lambda i: (len(traces[i].id), traces[i].id)) if by_doc else own
        return order


def _some(paths: list[Path]) -> str:
    """A benchmark can have sixty files, of which the same is to be said."""
    return shown(paths[0]) + (f" and {len(paths) - 1} more" if paths[1:] else "")


def open_logs(
    paths: PathLike | Iterable[PathLike],
    *,
    fields: Mapping[str, str] | None = None,
    tags: ThinkTags = THINK_TAGS,
) -> Logs:
    """Find and check the logs at these files and folders.

    `fields` maps our name for a field to the user's, which may be a dotted path. In a harness log, `level`
    names a field of the doc and `correct` a metric.
    """
    given = [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not given:
        raise AhaError("No logs were given. Name a samples file, a JSON Lines file or a folder.")
    options = Options(dict(fields or {}), tags)
    if unknown := sorted(options.fields.keys() - set(FIELDS)):
        raise AhaError(f"There is no field `{unknown[0]}`. The fields are {', '.join(FIELDS)}.")
    found = find_files(given, options)
    files = _survey(found, options)
    if not files:
        raise nothing_to_analyze(given, found.skipped)
    open_to_fields = [file for file in files if file.takes_fields]
    for name, theirs in options.fields.items():
        if theirs and open_to_fields and not any(name in file.fields_found for file in open_to_fields):
            raise AhaError(f"--field {name}={theirs} matches nothing in these logs. Check its spelling.")
    return Logs(files, found, tags)


def _survey(found: Found, options: Options) -> list[LogFile]:
    """The files worth reading, in the order found. The others join `found.skipped`."""
    surveyed = {
        file.path: file
        for kind in FORMATS
        for file in kind.survey([path for path, its in found.files.items() if its is kind], options)
    }
    files = [surveyed[path] for path in found.files]
    found.skipped |= {file.path: file.why_empty for file in files if not file.fingerprints}
    for copy, original in find_copies([file for file in files if file.fingerprints]).items():
        found.skipped[copy] = f"all its responses are in {shown(original)}"
    for file in files:
        if file.lines.cut_line:
            file.notices.append(f"the file is cut off at line {file.lines.cut_line}, which was left out.")
    return [file for file in files if file.path not in found.skipped]
