"""The traces of a surveyed samples file."""

from collections.abc import Iterator
from dataclasses import replace

from analyzer.logs.harness.grades import Grades
from analyzer.logs.harness.rows import Request, doc_id_of, given_level, puzzle_of, requests_of
from analyzer.logs.harness.samples import Samples
from analyzer.logs.json_lines import Row, at_line
from analyzer.logs.values import as_level, as_text, mapping_at
from analyzer.outcome import graded
from analyzer.recording import Record
from analyzer.trace import Trace
from lm_eval_tasks import FAMILIES


def read_traces(samples: Samples, model: str, grades: Grades, *, looks_stripped: bool) -> Iterator[Trace]:
    lines = samples.file.lines
    for number, row in lines.rows(only=grades.by_line):
        with at_line(lines.path, number):
            requests = requests_of(row)
            # The logged score of a doc with several requests belongs to no single one.
            logged = grades.by_line[number] if len(requests) == 1 else None
            for index, request in enumerate(requests):
                part = f".{index}" if index else ""
                for trace in _repeats(samples, model, row, request, part, looks_stripped):
                    # The harness grades only the first repeat.
                    if not samples.ours and trace.repeat == 0 and logged is not None:
                        trace = replace(trace, correct=logged, graded_by=grades.label)
                    yield graded(trace, samples.options.tags)


def _repeats(
    samples: Samples, model: str, row: Row, request: Request, part: str, looks_stripped: bool
) -> Iterator[Trace]:
    task, level = samples.ours or (samples.task, as_level(given_level(row, samples.options)))
    doc = mapping_at(row, "doc")
    if samples.ours and not FAMILIES[task].is_doc(doc):
        raise ValueError(f"its doc is not a puzzle of {samples.task}")
    records = iter(request.recording.records if request.recording else ())
    sampling = " ".join(
        f"{name}={value}" for name, value in request.sampling(samples.results.heeds_do_sample).items()
    )
    for repeat, logged_text in enumerate(request.responses[: samples.repeats]):
        record = next(records, Record())
        response = logged_text if record.text is None else as_text(record.text, "recorded text")
        witnessed = record.text is not None or record.finish_reason is not None
        stripped = bool(record.reasoning_stripped) or (looks_stripped and not witnessed)
        yield Trace(
            model=model,
            task=task,
            level=level,
            id=doc_id_of(row) + part,
            repeat=repeat,
            puzzle=puzzle_of(row) + part,
            response=response,
            prompt=request.prompt,
            messages=request.messages,
            doc=doc if samples.ours else None,
            cut_off=record.cut_off,
            reasoning_stripped=stripped,
            budget=request.budget(samples.results.default_budget),
            sampling=sampling or None,
            scores=record.scores,
            word_lists=record.word_lists,
        )
