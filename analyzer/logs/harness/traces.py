"""The traces of a surveyed samples file."""

from collections.abc import Iterator

from analyzer.logs.harness.rows import Request, doc_id_of, given_level, puzzle_of, requests_of
from analyzer.logs.harness.samples import Samples
from analyzer.logs.json_lines import Row, at_line
from analyzer.logs.values import as_level, as_text, mapping_at
from analyzer.outcome import graded
from analyzer.recording import Record
from analyzer.trace import Trace
from lm_eval_tasks import FAMILIES


def read_traces(samples: Samples, model: str, *, looks_stripped: bool) -> Iterator[Trace]:
    lines = samples.file.lines
    for number, row in lines.rows(only=samples.grades):
        with at_line(lines.path, number):
            requests = requests_of(row)
            # The logged score of a doc with several requests belongs to no single one.
            logged = samples.grades[number] if len(requests) == 1 else None
            for index, request in enumerate(requests):
                part = f".{index}" if index else ""
                yield from _repeats(samples, model, row, request, part, logged, looks_stripped)


def _repeats(
    samples: Samples,
    model: str,
    row: Row,
    request: Request,
    part: str,
    logged: bool | None,
    looks_stripped: bool,
) -> Iterator[Trace]:
    task, level = samples.ours or (samples.task, as_level(given_level(row, samples.options)))
    doc = mapping_at(row, "doc")
    if samples.ours and not FAMILIES[task].is_doc(doc):
        raise ValueError(f"its doc is not a puzzle of {samples.task}")
    records = iter(request.recording.records if request.recording else ())
    sampling = " ".join(
        f"{name}={value}" for name, value in request.sampling(api=samples.results.api).items()
    )
    for repeat, logged_text in enumerate(request.responses[: samples.repeats]):
        record = next(records, Record())
        response = logged_text if record.text is None else as_text(record.text, "recorded text")
        witnessed = record.text is not None or record.finish_reason is not None
        stripped = bool(record.reasoning_stripped) or (looks_stripped and not witnessed)
        trace = Trace(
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
            correct=None if repeat else logged,  # the harness grades only the first repeat
            cut_off=record.cut_off,
            reasoning_stripped=stripped,
            budget=request.budget(samples.results.default_budget),
            sampling=sampling or None,
            scores=record.scores,
            word_lists=record.word_lists,
        )
        yield graded(trace, samples.options.tags)
