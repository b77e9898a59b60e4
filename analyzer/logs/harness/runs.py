"""One run of the harness: the samples files that share a folder and a time stamp."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from analyzer.logs.harness.file_names import results_in, task_and_stamp
from analyzer.logs.harness.results import Results, read_results
from analyzer.logs.harness.samples import Samples
from analyzer.logs.harness.stripping import why_stripped
from analyzer.logs.harness.traces import read_traces
from analyzer.logs.json_lines import encodable, shown
from analyzer.logs.log_file import LogFile, Options, Source
from analyzer.logs.naming import OUR_TASKS
from analyzer.logs.values import digest


def survey(paths: Sequence[Path], options: Options) -> list[LogFile]:
    runs = defaultdict(list)
    for path in paths:
        _, stamp = task_and_stamp(path)
        # A file that has lost its time stamp could be of any run, so it is a run by itself.
        runs[path.parent.resolve(), stamp, None if stamp else path.name].append(path)
    return [
        file
        for (folder, stamp, _), members in runs.items()
        for file in _survey_run(folder, stamp, members, options)
    ]


def _survey_run(folder: Path, stamp: str | None, paths: list[Path], options: Options) -> list[LogFile]:
    results_path = results_in(paths[0].parent, stamp) if stamp else None
    results = read_results(results_path) if results_path else Results()
    folder_name = encodable(folder.name)
    model = results.model or folder_name.replace("__", "/") or "unnamed"  # the harness writes "/" as "__"
    members = [Samples(path, results, options) for path in paths]

    settings = dict(results.settings)
    evidence: Counter[str] = Counter()
    for samples in members:
        settings |= samples.run_settings
        evidence += samples.evidence
    grounds = why_stripped(evidence, model, settings, described=results_path is not None)

    when = (stamp.partition(".")[0], stamp) if stamp else ("", "")
    origin = (*when, folder_name, shown(folder), "" if stamp else encodable(paths[0].name))
    for samples in members:
        file = samples.file
        file.read = partial(read_traces, samples, model, looks_stripped=grounds is not None)
        task_settings = {OUR_TASKS if samples.ours else samples.task: samples.task_settings}
        file.sources = [
            Source(model, results.checkpoint, origin, frozenset([samples.task]), settings, task_settings)
        ]
        description = digest([model, results.settings]) if results_path else None
        file.identity = (stamp, samples.task if stamp else None, description)
        if grounds:
            file.details["looks_stripped_because"] = grounds
        if not results_path:
            file.notices.append(
                "without a results file, the model and most of its settings are unknown, so the run has its "
                f"folder's name, {model}."
            )
    return [samples.file for samples in members]
