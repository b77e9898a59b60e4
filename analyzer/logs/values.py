"""The ways in which logs spell a field, a level, a grade, a finish reason and a chat."""

import hashlib
import json
import math
import re
from typing import Any

ABSENT: Any = object()

_LEVEL_WORD = r"(?:level|lvl|difficulty|grade|[ln])[\s_:=]*-?"
_LEVEL = re.compile(rf"(?:{_LEVEL_WORD}|(?P<sign>[+-]))?(?P<digits>\d{{1,9}})(?:\.0{{1,2}})?", re.IGNORECASE)
_GRADES = dict.fromkeys(("true", "yes", "correct", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "incorrect", "wrong", "0", "0.0"), False
)
# As OpenAI, Anthropic, Google, Mistral and text-generation-inference spell them.
_OUT_OF_TOKENS = (
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
)
_FINISHED = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "tool_calls", "tool_use")
_CUT_OFF = dict.fromkeys(_OUT_OF_TOKENS, True) | dict.fromkeys(_FINISHED, False)


def lookup(value: Any, path: str) -> Any:
    """The value at a key, or at a dotted path of keys and list indices; ABSENT if there is none."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for step in path.split("."):
        try:
            value = value[int(step)] if isinstance(value, list) else value[step]
        except (LookupError, TypeError, ValueError):
            return ABSENT
    return value


def mapping_at(value: Any, *keys: str) -> dict[str, Any]:
    """The mapping under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value is ABSENT or (isinstance(value, float) and math.isnan(value))


def as_text(value: Any, field: str) -> str:
    """Text, or a number that stands for text; "" for no value."""
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    if isinstance(value, dict | list):
        raise ValueError(f"its {field} is {'a list' if isinstance(value, list) else 'an object'}, not text")
    # pandas writes 7 as 7.0 once its column has a gap.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_level(value: Any) -> int | None:
    """5 for 5, 5.0, "5" and "Level 5"; None for what is no whole number."""
    match = _LEVEL.fullmatch(str(value).strip())
    return int((match["sign"] or "") + match["digits"]) if match else None


def as_grade(value: Any) -> bool | None:
    """None for anything but a yes or a no: partial credit is neither."""
    return _GRADES.get(str(value).strip().lower())


def as_cut_off(finish_reason: Any) -> bool | None:
    return _CUT_OFF.get(str(finish_reason).strip().lower())


def as_messages(value: Any) -> list[dict[str, str]]:
    """A chat as roles and their text. Images and other such parts are left out."""
    if not isinstance(value, list) or not all(isinstance(turn, dict) and "role" in turn for turn in value):
        raise ValueError("its messages are not a list of objects with a role and a content")
    return [
        {"role": as_text(turn["role"], "role"), "content": _content(turn.get("content"))} for turn in value
    ]


def _content(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    return "".join(as_text(part.get("text") if isinstance(part, dict) else part, "message") for part in parts)


def digest(value: Any) -> str:
    """A short name for a JSON value, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
