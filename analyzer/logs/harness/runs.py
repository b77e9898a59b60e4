"""One run of the harness: the samples files that share a folder and a time stamp."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from analyzer.logs.harness.file_names import results_in, task_and_stamp
from analyzer.logs.harness.grades import preferred_metrics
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
    surveyed = [
        found
        for (folder, stamp, _), paths in runs.items()
        for found in _survey_run(folder, stamp, paths, options)
    ]
    with_responses = [(samples, stripped) for samples, stripped in surveyed if samples.file.fingerprints]
    books = defaultdict(list)
    for samples, _ in with_responses:
        books[samples.task].append(samples.book)
    metrics = {task: preferred_metrics(own, options.fields.get("correct")) for task, own in books.items()}
    for samples, stripped in with_responses:
        file, grades = samples.file, samples.grade(metrics[samples.task])
        file.read = partial(read_traces, samples, file.sources[0].model, grades, looks_stripped=stripped)
    return [samples.file for samples, _ in surveyed]


def _survey_run(
    folder: Path, stamp: str | None, paths: list[Path], options: Options
) -> list[tuple[Samples, bool]]:
    """Each file, and whether its reasoning looks stripped."""
    results_path = results_in(paths[0].parent, stamp) if stamp else None
    results = read_results(results_path) if results_path else Results()
    folder_name = encodable(folder.name)
    model = results.model or folder_name.replace("__", "/") or "unnamed"  # the harness writes "/" as "__"
    members = [Samples(path, results, options) for path in paths]

    when = (stamp.partition(".")[0], stamp) if stamp else ("", "")
    origin = (*when, folder_name, shown(folder), "" if stamp else encodable(paths[0].name))
    # aha_thinking switches our tasks alone, so the others may have run in another mode.
    apart = results.switched_our_tasks and "thinking" not in results.settings
    parts = defaultdict(list)
    for samples in members:
        parts["other tasks" if apart and not samples.ours else ""].append(samples)

    surveyed = []
    for part, members in parts.items():
        settings = dict(results.settings)
        evidence: Counter[str] = Counter()
        for samples in members:
            settings |= samples.run_settings
            evidence += samples.evidence
        grounds = why_stripped(evidence, model, settings, described=results_path is not None)
        for samples in members:
            file, tasks = samples.file, frozenset([samples.task])
            task_settings = {OUR_TASKS if samples.ours else samples.task: samples.task_settings}
            file.sources = [
                Source(model, results.checkpoint, (*origin, part), tasks, settings, task_settings)
            ]
            description = digest([model, results.settings]) if results_path else None
            file.identity = (stamp, samples.task if stamp else None, description)
            if grounds:
                file.details["looks_stripped_because"] = grounds
            if not results_path:
                file.notices.append(
                    "without a results file, the model and most of its settings are unknown, so the run has "
                    f"its folder's name, {model}."
                )
            surveyed.append((samples, grounds is not None))
    return surveyed
