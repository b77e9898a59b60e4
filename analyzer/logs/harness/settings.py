"""The settings that may leave a log.

Results files hold tokens, keys and headers under names that nobody can list. So a value is taken only if
its name is listed here, only if it is a single value, and only after any URL in it has lost its secrets.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from analyzer.logs.log_file import Settings
from analyzer.logs.values import as_grade, as_level, mapping_at

# Model arguments that change what a model writes.
MODEL_ARGUMENTS = (
    "revision",
    "subfolder",
    "gguf_file",
    "quantization",
    "load_in_4bit",
    "load_in_8bit",
    "think_end_token",
    "max_length",
    "max_model_len",
)
# Each with the values that switch it off, which some back ends need spelled out and others reject.
_SAMPLING: dict[str, tuple[float, ...]] = {
    "top_p": (1,),
    "top_k": (0, -1),
    "min_p": (0,),
    "typical_p": (1,),
    "repetition_penalty": (1,),
    "presence_penalty": (0,),
    "frequency_penalty": (0,),
    "no_repeat_ngram_size": (0,),
    "num_beams": (1,),
}
_FILTERS_OF_SAMPLING = ("top_p", "top_k", "min_p", "typical_p")  # no effect on greedy decoding
BUDGET_NAMES = ("max_gen_toks", "max_new_tokens", "max_tokens", "max_completion_tokens")  # harness's order
HARNESS_DEFAULT_BUDGET = 256

_QUERY_OR_FRAGMENT = re.compile(r"[?#]")
# "model=m api_key=abc", with a space for the comma, reaches the log as one value. So does the rest of a
# query that has "model=" in it, from which the harness takes the run's name.
_RUN_ON_ARGUMENT = re.compile(r"&[\w-]+=|[\s;,?][\w-]*(?:token|key|secret|password|header)s?=", re.IGNORECASE)


def public(value: Any) -> str | int | float | bool | None:
    """A single value, without the parts of a URL that can hold a secret."""
    if isinstance(value, str):
        value = _RUN_ON_ARGUMENT.split(_without_url_secrets(value))[0].strip()
        return None if value in ("", "None") else value
    return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else None


def _without_url_secrets(text: str) -> str:
    scheme, separator, rest = text.partition("://")
    if not separator:
        return text
    credentials, _, address = rest.rpartition("@")
    if _QUERY_OR_FRAGMENT.search(credentials):  # the "@" may as well be inside a query
        address = ""
    return scheme + separator + _QUERY_OR_FRAGMENT.split(address)[0]


def pick(given: Mapping[str, Any], names: Iterable[str]) -> Settings:
    return known({name: public(given.get(name)) for name in names})


def known(settings: Mapping[str, Any]) -> Settings:
    return {name: value for name, value in settings.items() if value is not None}


def parse_arguments(given: Any) -> dict[str, Any]:
    """Arguments as the harness logs them: "a=1,b=c" up to 0.4.9, and a mapping since."""
    if not isinstance(given, str):
        return mapping_at(given)
    pairs = (argument.partition("=") for argument in given.split(","))
    return {name.strip(): _typed(value.strip()) for name, _, value in pairs}


def _typed(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"-?(0|[1-9]\d{0,17})", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d*\.\d+", text) else text


def mode(arguments: Mapping[str, Any]) -> Settings:
    """Thinking, its effort and our interventions, wherever a back end takes them."""
    places = (arguments, mapping_at(arguments, "extra_body"))
    given: dict[str, Any] = {}
    for place in places:
        given |= {
            **place,
            **mapping_at(place, "chat_template_args"),
            **mapping_at(place, "chat_template_kwargs"),
        }
    settings = {
        "thinking": as_grade(given.get("enable_thinking", given.get("thinking"))),
        "reasoning_effort": public(given.get("reasoning_effort")),
        "forbid_reflection": as_grade(given.get("forbid_reflection")) or None,
        "force_wait": as_level(given.get("force_wait")) or int(given.get("force_wait") is True) or None,
    }
    return known(settings)


def budget(arguments: Mapping[str, Any]) -> int | None:
    return next(filter(None, (as_level(arguments.get(name)) for name in BUDGET_NAMES)), None)


def sampling(arguments: Mapping[str, Any], heeds_do_sample: bool) -> Settings:
    """The sampling settings that have an effect, spelled the same for every back end."""
    numbers = {
        name: value
        for name, value in pick(arguments, ("temperature", *_SAMPLING)).items()
        if not isinstance(value, str)
    }
    do_sample = arguments.get("do_sample")
    greedy = do_sample is False and heeds_do_sample
    temperature = 0 if greedy else numbers.get("temperature", None if do_sample else 0)
    settings = {} if temperature is None else {"temperature": float(temperature)}
    for name, neutral in _SAMPLING.items():
        unused = temperature == 0 and name in _FILTERS_OF_SAMPLING
        if name in numbers and numbers[name] not in neutral and not unused:
            settings[name] = int(numbers[name]) if numbers[name] % 1 == 0 else numbers[name]
    return settings
