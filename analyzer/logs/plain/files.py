"""The survey of plain files: each by itself, and then all together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from analyzer.logs.json_lines import JsonLines, at_line, encodable, shown, stem
from analyzer.logs.log_file import LogFile, Options, Source, Unreadable
from analyzer.logs.plain.matching import Entry, overlaps, puzzles_of
from analyzer.logs.plain.rows import field_of, reasoning_field, trace_of
from analyzer.logs.values import ABSENT, digest, is_blank
from analyzer.trace import Checkpoint, Trace


def survey(paths: Sequence[Path], options: Options) -> list[LogFile]:
    surveyed = [_survey_file(path, options) for path in paths]
    entries = [list(by_line.values()) for _, by_line in surveyed]
    puzzles, misleading = puzzles_of(entry for own in entries for entry in own)
    for (file, by_line), overlap in zip(surveyed, overlaps(entries, puzzles), strict=True):
        kept = {line: puzzles[entry] for line, entry in by_line.items() if entry not in overlap.repeated}
        file.read = partial(_read, file.lines, options, kept)
        file.fingerprints = [
            row for line, row in zip(by_line, file.fingerprints, strict=True) if line in kept
        ]
        if any(entry.id and entry.task in misleading for entry in by_line.values()):
            file.notices.append("one id stands for several prompts, so its rows are matched by prompt alone.")
        if overlap.repeated:
            file.why_empty = "all its responses are in another file"
            file.notices.append(
                f"{len(overlap.repeated)} response(s) are in another file too, and count once."
            )
        if overlap.pooled:
            file.notices.append(
                f"{overlap.pooled} response(s) answer the same questions as another file of their model, and "
                "count as repeats. To compare the files, give their rows different model names."
            )
    return [file for file, _ in surveyed]


def _survey_file(path: Path, options: Options) -> tuple[LogFile, dict[int, Entry]]:
    file = LogFile(JsonLines(path))
    entries = {}
    tasks: dict[str, set[str]] = defaultdict(set)
    given_names: set[str] = set()
    reasoning_fields: set[str] = set()
    with_id: list[str] = []
    unreadable = Unreadable()
    for number, row in file.lines.rows():
        with at_line(path, number):
            trace = trace_of(row, path, options)
            reasoning_fields.add(reasoning_field(row, options) or "")
        tasks[trace.model].add(trace.task)
        if named := not is_blank(field_of(row, "model", options)):
            given_names.add(trace.model)
        entries[number] = Entry(
            run=trace.model if named else shown(path),
            task=trace.task,
            id=trace.puzzle,
            question=digest(asked) if (asked := trace.prompt or trace.messages) else "",
            response=digest(trace.response),
            graded=trace.correct is not None,
        )
        file.fingerprints.append(digest(row))
        if trace.id:
            with_id.append(file.fingerprints[-1])
        file.fields_found.update(
            name for name in options.fields if field_of(row, name, options) is not ABSENT
        )
        for name, value in {
            "level": trace.level,
            "correct": trace.correct,
            "finish_reason": trace.cut_off,
        }.items():
            unreadable.check(name, field_of(row, name, options), value, number)

    for model, its_tasks in tasks.items():
        if model in given_names:
            file.sources.append(Source(model, Checkpoint(model), (), frozenset(its_tasks)))
        else:  # a/out.jsonl and b/out.jsonl are two models
            origin = (encodable(path.absolute().parent.name), shown(path))
            file.sources.append(Source(model, None, origin, frozenset(its_tasks)))
    unreadable.report(file)
    if twins := len(with_id) - len(set(with_id)):
        file.notices.append(f"{twins} row(s) equal an earlier row, id and all, and count as its repeats.")
    if given_names and given_names != tasks.keys():
        file.notices.append(f"some rows name no model; they are listed as {stem(path)}.")
    file.notices += _about_fields(file, options, reasoning_fields - {""})
    return file, entries


def _about_fields(file: LogFile, options: Options, reasoning_fields: set[str]) -> Iterator[str]:
    for name in sorted(options.fields.keys() - file.fields_found):
        if options.fields[name]:
            yield f"no row has `{options.fields[name]}`, so `{name}` is empty."
    for name in () if "reasoning" in options.fields else sorted(reasoning_fields):
        yield (
            f"`{name}` was read as the model's reasoning, and put before the response in think tags. "
            "If it is something else, pass --field reasoning= with no name."
        )


def _read(lines: JsonLines, options: Options, puzzles: Mapping[int, str]) -> Iterator[Trace]:
    """`puzzles` has the lines to read."""
    for number, row in lines.rows(only=puzzles):
        with at_line(lines.path, number):
            trace = trace_of(row, lines.path, options)
        yield replace(trace, puzzle=puzzles[number])
