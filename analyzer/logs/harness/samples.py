"""The survey of one samples file: what only all its rows together can tell."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from analyzer.logs.harness import settings
from analyzer.logs.harness.file_names import task_and_stamp
from analyzer.logs.harness.grades import GradeBook, Grades
from analyzer.logs.harness.results import Results, TaskConfig
from analyzer.logs.harness.rows import Request, doc_id_of, given_level, puzzle_of, requests_of
from analyzer.logs.harness.stripping import evidence_in
from analyzer.logs.json_lines import JsonLines, Row, at_line
from analyzer.logs.log_file import LogFile, Options, Settings, Unreadable
from analyzer.logs.values import ABSENT, as_level, digest, lookup
from lm_eval_tasks import FAMILIES, parse_task_name
from lm_eval_tasks.thinking import with_tags


class Samples:
    def __init__(self, path: Path, results: Results, options: Options) -> None:
        self.file = LogFile(JsonLines(path))
        self.results, self.options = results, options
        self.task, _ = task_and_stamp(path)
        self.ours: tuple[str, int] | None = None  # family and level
        self.repeats = 1
        self.evidence: Counter[str] = Counter()  # of stripped reasoning
        self.run_settings: Settings = {}
        self.task_settings: Settings = {}
        self._config = results.tasks.get(self.task, TaskConfig())
        self.book = GradeBook(self._config, options.fields.get("correct"))
        self._survey()

    def _survey(self) -> None:
        file = self.file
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
                    [doc_id_of(row), puzzle_of(row), [request.responses for request in requests]]
                )
                if not self.book.add(doc_id_of(row), row, number, fingerprint):
                    continue
            file.fingerprints.append(fingerprint)
            self._check_fields(row, number, unreadable)
            for request in requests:
                response_counts.append(len(request.responses))
                self.evidence += evidence_in(
                    request, self.options.tags, self.results.settings, ours=bool(self.ours)
                )
        if response_counts:
            unreadable.report(file)
            self._settle_repeats(response_counts)
            self._notice_gaps()

    def _describe(self, row: Row, request: Request) -> None:
        if named := parse_task_name(self.task):
            if FAMILIES[named[0]].is_doc(row.get("doc")):
                self.ours, self.file.takes_fields = named, False
            else:
                self.file.notices.append(
                    f"its docs are not puzzles of {self.task}, so it is read as any other task."
                )
        budget = request.budget(self.results.default_budget)
        if not request.recording and budget == settings.HARNESS_DEFAULT_BUDGET:
            self.file.notices.append(f"its responses had only {budget} tokens, too few for most reasoning.")
        if request.stops_at_blank_line:
            self.file.notices.append("its task stopped each response at the first blank line.")
        recorded = request.recording.settings if request.recording else {}
        self.run_settings = settings.mode(request.arguments) | settings.mode(recorded)
        self.run_settings |= settings.pick(recorded, ["dtype"])
        if isinstance(left_out := recorded.get("words_left_out"), list):
            self.run_settings["words_left_out"] = tuple(map(str, left_out))
        match recorded.get("think_tags"):
            case [str(opening), str(closing)]:
                self.options = replace(self.options, tags=with_tags(opening, closing, self.options.tags))
                self.file.details["think_tags"] = (opening, closing)
        # Our tasks fit their budget to the window level by level, so the one asked for describes the run.
        self.task_settings = settings.known(
            request.sampling(self.results.heeds_do_sample)
            | {"max_tokens": settings.budget(recorded) or budget, "num_fewshot": self._config.shots}
            | settings.pick(recorded, ["template", "puzzle_seed"])
        )
        # Versions word their questions differently. Studies of version 1 do not name theirs.
        if self.ours and (self._config.version or 1) > 1:
            self.task_settings["task_version"] = self._config.version

    def _check_fields(self, row: Row, line: int, unreadable: Unreadable) -> None:
        if self.ours:
            return
        if (level := given_level(row, self.options)) is not ABSENT:
            self.file.fields_found.add("level")
            unreadable.check("level", level, as_level(level), line)
        if lookup(row, self.options.fields.get("correct", "")) is not ABSENT:
            self.file.fields_found.add("correct")

    def _settle_repeats(self, response_counts: list[int]) -> None:
        # With several processes, the harness evens out their work by running a last request again, and
        # logs the extra responses. The process with the most docs gets none.
        self.repeats = max(self._config.repeats or 1, min(response_counts))
        if padding := sum(max(count - self.repeats, 0) for count in response_counts):
            self.file.notices.append(
                f"{padding} response(s) beyond the task's {self.repeats} a doc were left out; "
                "the harness adds these to even out the work of several processes."
            )

    def grade(self, metrics: Sequence[str]) -> Grades:
        grades = self.book.grades(self.repeats, metrics)
        self.file.details |= {"task": self.task, "harness_version": self.results.version, "filter": None}
        if not self.ours:  # ours are graded afresh
            self.file.details |= {"filter": grades.filter, "metric": grades.metric}
            self.file.notices += grades.notices
        return grades

    def _notice_gaps(self) -> None:
        docs = len(self.file.fingerprints)
        if docs < (self._config.docs or 0):
            self.file.notices.append(
                f"it holds {docs} of the {self._config.docs} docs that its results file counts."
            )
        if self.options.fields.get("level") and not self.ours and "level" not in self.file.fields_found:
            self.file.notices.append(f"no doc has `{self.options.fields['level']}`, so `level` is empty.")
