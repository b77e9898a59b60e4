"""One row of plain JSON Lines as a trace."""

from pathlib import Path
from typing import Any

from analyzer.logs.json_lines import Row, parse_json, stem
from analyzer.logs.log_file import Options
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
from analyzer.trace import Trace
from lm_eval_tasks.thinking import markers, opens_thinking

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
    return field_of(row, "response", options) is not ABSENT


def field_of(row: Row, name: str, options: Options) -> Any:
    return lookup(row, options.fields.get(name, name))


def trace_of(row: Row, path: Path, options: Options) -> Trace:
    """Its `puzzle` stands for the id alone, until the rows are matched."""

    def label(name: str) -> str:
        return as_text(field_of(row, name, options), name).strip()

    if not recognizes(row, options):
        raise ValueError(f"it has no `{options.fields.get('response', 'response')}`")
    answer = as_text(field_of(row, "response", options), "response")
    prompt, messages = _question(row, answer, options)
    thinking_open = prompt is not None and opens_thinking(prompt, options.tags)
    level = as_level(field_of(row, "level", options))
    return Trace(
        model=label("model") or stem(path),
        task=label("task") or UNNAMED_TASK,
        level=level,
        id=label("id"),
        repeat=0,
        # Ids often start again on each level.
        puzzle=label("id") and digest([label("level") if level is None else level, label("id")]),
        response=_with_reasoning(row, answer, thinking_open, options),
        prompt=prompt,
        messages=messages,
        correct=as_grade(field_of(row, "correct", options)),
        cut_off=as_cut_off(field_of(row, "finish_reason", options)),
        thinking_open=thinking_open,
    )


def _question(row: Row, answer: str, options: Options) -> tuple[str | None, list[dict[str, str]] | None]:
    """The exact prompt or, failing that, the chat up to the response."""
    prompt, chat = field_of(row, "prompt", options), field_of(row, "messages", options)
    if isinstance(prompt, list):  # as TRL and verl write a chat
        chat = prompt
    elif not is_blank(prompt):
        return as_text(prompt, "prompt"), None
    if is_blank(chat):
        return None, None
    messages = as_messages(parse_json(chat) if isinstance(chat, str) else chat)
    if messages and messages[-1]["role"] == "assistant" and _is_response(messages[-1]["content"], answer):
        messages.pop()
    return None, messages or None


def _is_response(turn: str, answer: str) -> bool:
    """As against the start of one, which a prompt may give."""
    return answer.strip() in turn if answer.strip() else not turn.strip()


def reasoning_field(row: Row, options: Options) -> str | None:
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
    if (path := reasoning_field(row, options)) is None:
        return answer
    reasoning = lookup(row, path)
    present = {marker.kind for marker in markers(reasoning, options.tags)}
    open_tag, close_tag = options.tags[0]
    opening = "" if thinking_open or "open" in present else f"{open_tag}\n"
    if not answer:  # the model never stopped thinking
        return opening + reasoning
    closing = "" if "close" in present else f"\n{close_tag}"
    return f"{opening}{reasoning}{closing}\n\n{answer}"
