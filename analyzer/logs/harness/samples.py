"""One samples file: its survey, and then its traces."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analyzer.logs.harness import settings
from analyzer.logs.harness.file_names import task_and_stamp
from analyzer.logs.harness.grades import GradeBook
from analyzer.logs.harness.requests import Request, requests_of
from analyzer.logs.harness.results import Results, TaskConfig
from analyzer.logs.harness.stripping import evidence_in
from analyzer.logs.json_lines import JsonLines, Row, at_line
from analyzer.logs.log_file import LogFile, Options, Settings, Unreadable
from analyzer.logs.values import ABSENT, as_level, as_text, digest, is_blank, lookup, mapping_at
from analyzer.recording import Record, Recording
from analyzer.trace import Trace
from lm_eval_tasks import FAMILIES, parse_task_name
from lm_eval_tasks.thinking import opens_thinking


class Samples:
    """Surveys the file when made. Its run then sets `stripped`, which takes all the run's files to tell."""

    def __init__(self, path: Path, model: str, results: Results, options: Options) -> None:
        self.file = LogFile(JsonLines(path), self._read)
        self.task, _ = task_and_stamp(path)
        self.ours: tuple[str, int] | None = None  # family and level
        self.stripped = False
        self.evidence: Counter[str] = Counter()
        self.run_settings: Settings = {}
        self.task_settings: Settings = {}
        self._model, self._results, self._options = model, results, options
        self._config = results.tasks.get(self.task, TaskConfig())
        self._grades: dict[int, bool | None] = {}
        self._repeats = 1
        self._survey()

    def _survey(self) -> None:
        file = self.file
        book = GradeBook(self._config, self._options.fields.get("correct"))
        unreadable = Unreadable()
        response_counts: list[int] = []
        for number, row in file.lines.rows():
            with at_line(file.path, number):
                if not (requests := requests_of(row)):
                    if file.fingerprints:
                        raise ValueError("it has no generated text, unlike the rows before it")
                    file.why_empty = "it is a log-likelihood task, which generates no text"
                    return
                if not file.fingerprints:
                    self._describe(row, requests[0])
                fingerprint = digest(
                    [_doc_id(row), _puzzle(row), [request.responses for request in requests]]
                )
                if not book.add(_doc_id(row), row, number, fingerprint):
                    continue
            file.fingerprints.append(fingerprint)
            self._look_for_fields(row)
            unreadable.check("level", self._given_level(row), as_level(self._given_level(row)), number)
            for request in requests:
                response_counts.append(len(request.responses))
                self.evidence += evidence_in(request, self._options.tags, ours=self.ours is not None)
        if response_counts:
            unreadable.report(file)
            self._settle_repeats(response_counts)
            self._settle_grades(book)
            self._notice_gaps()

    def _describe(self, row: Row, request: Request) -> None:
        if named := parse_task_name(self.task):
            if FAMILIES[named[0]].is_doc(row.get("doc")):
                self.ours = named
            else:
                self.file.notice(f"its docs are not puzzles of {self.task}, so it is read as any other task.")
        recording = Recording.from_json(request.extra)
        recorded = recording.settings if recording else {}
        self.run_settings = settings.mode(request.arguments) | settings.mode(recorded)
        self.run_settings |= settings.pick(recorded, ["dtype"])
        self.task_settings = settings.known(
            self._sampling(request)
            | {"max_tokens": self._budget(request, recording), "num_fewshot": self._config.shots}
            | settings.pick(recorded, ["template", "puzzle_seed"])
        )

    def _look_for_fields(self, row: Row) -> None:
        if self.ours or self._given_level(row) is not ABSENT:
            self.file.fields_found.add("level")
        if self.ours or lookup(row, self._options.fields.get("correct", "")) is not ABSENT:
            self.file.fields_found.add("correct")

    def _settle_repeats(self, response_counts: list[int]) -> None:
        # With several processes, the harness evens out their work by running a last request again, and
        # logs the extra responses. The process with the most docs gets none.
        self._repeats = max(self._config.repeats or 1, min(response_counts))
        if padding := sum(max(count - self._repeats, 0) for count in response_counts):
            self.file.notice(
                f"{padding} response(s) beyond the task's {self._repeats} a doc were left out; "
                "the harness adds these to even out the work of several processes."
            )

    def _settle_grades(self, book: GradeBook) -> None:
        grades = book.grades(self._repeats)
        self._grades = grades.by_line
        graded_by = (
            {"filter": None, "metric": None}
            if self.ours
            else {"filter": grades.filter, "metric": grades.metric}
        )
        self.file.details = {"task": self.task, **graded_by, "harness_version": self._results.version}
        for text in [] if self.ours else grades.notices:
            self.file.notice(text)

    def _notice_gaps(self) -> None:
        docs = len(self.file.fingerprints)
        if docs < (self._config.docs or 0):
            self.file.notice(f"it holds {docs} of the {self._config.docs} docs that its results file counts.")
        if self._options.fields.get("level") and "level" not in self.file.fields_found:
            self.file.notice(f"no doc has `{self._options.fields['level']}`, so `level` is empty.")

    def _given_level(self, row: Row) -> Any:
        path = self._options.fields.get("level")
        return lookup(row.get("doc"), path.removeprefix("doc.")) if path and not self.ours else ABSENT

    def _sampling(self, request: Request) -> Settings:
        return settings.sampling(request.arguments, api=self._results.api or request.messages is not None)

    def _budget(self, request: Request, recording: Recording | None) -> int | None:
        asked = settings.budget(recording.settings) if recording else None
        # `max_length` counts the prompt too, and replaces the default.
        default = None if "max_length" in request.arguments else self._results.default_budget
        return asked or settings.budget(request.arguments) or default

    def _read(self) -> Iterator[Trace]:
        for number, row in self.file.lines.rows(only=self._grades):
            with at_line(self.file.path, number):
                requests = requests_of(row)
                # The logged score of a doc with several requests belongs to no single one.
                logged = self._grades[number] if len(requests) == 1 else None
                traces = [
                    trace
                    for index, request in enumerate(requests)
                    for trace in self._traces(row, request, f".{index}" if index else "", logged)
                ]
            yield from traces

    def _traces(self, row: Row, request: Request, part: str, logged: bool | None) -> Iterator[Trace]:
        tags = self._options.tags
        task, level = self.ours or (self.task, as_level(self._given_level(row)))
        doc = mapping_at(row, "doc")
        if self.ours and not FAMILIES[task].is_doc(doc):
            raise ValueError(f"its doc is not a puzzle of {self.task}")
        recording = Recording.from_json(request.extra)
        records = iter(recording.records if recording else ())
        prompt_opens = request.prompt is not None and opens_thinking(request.prompt, tags)
        sampling = " ".join(f"{name}={value}" for name, value in self._sampling(request).items())
        for repeat, logged_text in enumerate(request.responses[: self._repeats]):
            record = next(records, Record())
            response = logged_text if record.text is None else as_text(record.text, "recorded text")
            witnessed = record.text is not None or record.finish_reason is not None
            stripped = bool(record.reasoning_stripped) or (self.stripped and not witnessed)
            thinking_open = prompt_opens and not stripped
            correct, verdict = (None if repeat else logged), None
            if self.ours:
                cut_off = bool(record.cut_off)
                grade = FAMILIES[task].grade(
                    doc, response, thinking_open=thinking_open, cut_off=cut_off, tags=tags
                )
                correct, verdict = grade.correct, grade.verdict
            yield Trace(
                model=self._model,
                task=task,
                level=level,
                id=_doc_id(row) + part,
                repeat=repeat,
                puzzle=_puzzle(row) + part,
                response=response,
                prompt=request.prompt,
                messages=request.messages,
                doc=doc if self.ours else None,
                correct=correct,
                verdict=verdict,
                cut_off=record.cut_off,
                thinking_open=thinking_open,
                reasoning_stripped=stripped,
                budget=self._budget(request, recording),
                sampling=sampling or None,
                scores=record.scores,
                word_lists=record.word_lists,
            )


def _doc_id(row: Row) -> str:
    if not (doc_id := as_text(row.get("doc_id"), "doc_id").strip()):
        raise ValueError("it has no `doc_id`")
    return doc_id


def _puzzle(row: Row) -> str:
    """By content, since the same `doc_id` is another question under another seed or split."""
    content = {name: value for name, value in mapping_at(row, "doc").items() if not is_blank(value)}
    return digest(content or _doc_id(row))
