"""Plain JSON Lines: a row a response."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from analyzer.logs.json_lines import JsonLines, Row, at_line, encodable, parse_json, shown, stem
from analyzer.logs.log_file import LogFile, Options, Source, Unreadable
from analyzer.logs.values import (
    ABSENT,
    as_cut_off,
    as_grade,
    as_level,
    as_messages,
    as_text,
    digest,
    is_blank,
    lookup,
)
from analyzer.trace import Checkpoint, Trace
from lm_eval_tasks.thinking import markers, opens_thinking

NAME = "plain JSON Lines"
FIELDS = (
    "response",
    "reasoning",
    "model",
    "task",
    "level",
    "id",
    "correct",
    "finish_reason",
    "prompt",
    "messages",
)
UNNAMED_TASK = "unnamed"

# Where servers put a model's reasoning, beside its answer.
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")


def recognizes(row: Row, options: Options) -> bool:
    return _field(row, "response", options) is not ABSENT


def survey(paths: Sequence[Path], options: Options) -> list[LogFile]:
    return [_survey_file(path, options) for path in paths]


def _survey_file(path: Path, options: Options) -> LogFile:
    lines = JsonLines(path)
    file = LogFile(lines, partial(_read, lines, options))
    tasks: dict[str, set[str]] = defaultdict(set)
    given_names: set[str] = set()
    reasoning_fields: set[str] = set()
    with_id: list[str] = []
    unreadable = Unreadable()
    for number, row in lines.rows():
        with at_line(path, number):
            trace = _trace(row, path, options)
            reasoning_fields.add(_reasoning_field(row, options) or "")
        tasks[trace.model].add(trace.task)
        if not is_blank(_field(row, "model", options)):
            given_names.add(trace.model)
        file.fingerprints.append(digest(row))
        if trace.id:
            with_id.append(file.fingerprints[-1])
        file.fields_found.update(name for name in options.fields if _field(row, name, options) is not ABSENT)
        for name, value in {
            "level": trace.level,
            "correct": trace.correct,
            "finish_reason": trace.cut_off,
        }.items():
            unreadable.check(name, _field(row, name, options), value, number)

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
    for name in sorted(options.fields.keys() - file.fields_found):
        if options.fields[name]:
            file.notices.append(f"no row has `{options.fields[name]}`, so `{name}` is empty.")
    if "reasoning" not in options.fields:
        for name in sorted(reasoning_fields - {""}):
            file.notices.append(
                f"`{name}` was read as the model's reasoning, and put before the response in think tags. "
                "If it is something else, pass --field reasoning= with no name."
            )
    return file


def _read(lines: JsonLines, options: Options) -> Iterator[Trace]:
    for number, row in lines.rows():
        with at_line(lines.path, number):
            trace = _trace(row, lines.path, options)
        yield trace


def _field(row: Row, name: str, options: Options) -> Any:
    return lookup(row, options.fields.get(name, name))


def _trace(row: Row, path: Path, options: Options) -> Trace:
    def label(name: str) -> str:
        return as_text(_field(row, name, options), name).strip()

    if not recognizes(row, options):
        raise ValueError(f"it has no `{options.fields.get('response', 'response')}`")
    answer = as_text(_field(row, "response", options), "response")
    prompt, messages = _question(row, answer, options)
    thinking_open = prompt is not None and opens_thinking(prompt, options.tags)
    level = as_level(_field(row, "level", options))
    # Ids often start again on each level. They outrank prompts, which may be worded for each model.
    if label("id"):
        puzzle = digest([label("level") if level is None else level, label("id")])
    else:
        puzzle = digest(prompt or messages) if prompt or messages else ""
    return Trace(
        model=label("model") or stem(path),
        task=label("task") or UNNAMED_TASK,
        level=level,
        id=label("id"),
        repeat=0,
        puzzle=puzzle,
        response=_with_reasoning(row, answer, thinking_open, options),
        prompt=prompt,
        messages=messages,
        correct=as_grade(_field(row, "correct", options)),
        cut_off=as_cut_off(_field(row, "finish_reason", options)),
        thinking_open=thinking_open,
    )


def _question(row: Row, answer: str, options: Options) -> tuple[str | None, list[dict[str, str]] | None]:
    """The exact prompt or, failing that, the chat up to the response."""
    prompt, chat = _field(row, "prompt", options), _field(row, "messages", options)
    if isinstance(prompt, list):  # as TRL and verl write a chat
        chat = prompt
    elif not is_blank(prompt):
        return as_text(prompt, "prompt"), None
    if is_blank(chat):
        return None, None
    messages = as_messages(parse_json(chat) if isinstance(chat, str) else chat)
    if messages[-1:] == [{"role": "assistant", "content": answer}]:
        messages.pop()
    return None, messages or None


def _reasoning_field(row: Row, options: Options) -> str | None:
    """The path of the row's reasoning, if that is text and the response lacks it."""
    response_path = options.fields.get("response", "response")
    parent, dot, _ = response_path.rpartition(".")
    beside_response = [parent + dot + name for name in _REASONING_FIELDS]
    response = as_text(lookup(row, response_path), "response")
    for path in [options.fields["reasoning"]] if "reasoning" in options.fields else beside_response:
        reasoning = lookup(row, path)
        if isinstance(reasoning, str) and reasoning.strip() not in response:
            has_its_own = any(marker.kind != "end" for marker in markers(response, options.tags))
            return None if has_its_own else path
    return None


def _with_reasoning(row: Row, answer: str, thinking_open: bool, options: Options) -> str:
    if (path := _reasoning_field(row, options)) is None:
        return answer
    reasoning = lookup(row, path)
    present = {marker.kind for marker in markers(reasoning, options.tags)}
    open_tag, close_tag = options.tags[0]
    opening = "" if thinking_open or "open" in present else f"{open_tag}\n"
    if not answer:  # the model never stopped thinking
        return opening + reasoning
    closing = "" if "close" in present else f"\n{close_tag}"
    return f"{opening}{reasoning}{closing}\n\n{answer}"
