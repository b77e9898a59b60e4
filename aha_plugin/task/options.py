"""What users can set in `--metadata`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from analyzer.errors import AhaError
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags, with_tags

PREFIX = "aha_"
SWITCHES = {True: True, False: False, "on": True, "off": False, "true": True, "false": False}


@dataclass(frozen=True)
class TaskOptions:
    seed: int = 0
    repeats: int | None = None
    template: str = "auto"
    thinking: bool | None = None
    think_tags: ThinkTags = THINK_TAGS

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "TaskOptions":
        known = [PREFIX + field.name for field in fields(cls)]
        given = {}
        for key, value in metadata.items():
            if key.startswith(PREFIX):
                if key not in known:
                    raise AhaError(f"Unknown key {key} in --metadata. Ours are {', '.join(known)}.")
                given[key.removeprefix(PREFIX)] = _parse(key, value)
        return cls(**given)


def _parse(key: str, value: object) -> Any:
    match key.removeprefix(PREFIX), value:
        case "seed", int() if not isinstance(value, bool):
            return value
        case "repeats", int(repeats) if repeats > 0:
            return int(repeats)
        case "template", str():
            return value
        case "thinking", bool() | str() if value in SWITCHES:
            return SWITCHES[value]
        case "think_tags", [str(opening), str(closing)]:
            with suppress(ValueError):
                return with_tags(opening, closing)
    raise AhaError(
        f"{key}={value!r} in --metadata is not valid. For example: "
        '{"aha_seed": 7, "aha_repeats": 4, "aha_template": "plain", "aha_thinking": false, '
        '"aha_think_tags": ["<plan>", "</plan>"]}.'
    )
