"""Deciding a task's prompts and generation settings, or stopping a run that would give wrong numbers."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from aha_plugin.generation_config import neutralizers
from aha_plugin.task.options import TaskOptions
from aha_plugin.task.target import Target
from aha_plugin.task.templates import Template, chat, choose_template
from analyzer.errors import AhaError
from analyzer.logs.harness.settings import BUDGET_NAMES, HARNESS_DEFAULT_BUDGET
from lm_eval_tasks.thinking import THINK_TAGS, opens_thinking

logger = logging.getLogger("lm_eval.aha")

DEFAULT_BUDGET = 8192
# A window that leaves less than this could not even hold an answer.
SMALLEST_ROOM = 32
# The harness always sends a list of stop strings, and `transformers serve` rejects an empty one.
HARMLESS_STOP = "<|endoftext|>"


@dataclass(frozen=True)
class Plan:
    template: Template | None  # None for a chat API, whose server applies its own
    thinking: bool | None
    gen_kwargs: dict[str, Any]
    asked_budget: int


def make_plan(
    target: Target,
    options: TaskOptions,
    questions: Sequence[str],
    *,
    gen_kwargs: dict[str, Any],
    metadata: dict[str, Any],
    system: str | None,
) -> Plan:
    settings = _sampling(target, gen_kwargs)
    budget = asked = _asked_budget(target, gen_kwargs, metadata)
    if target.kind == "chat":
        template, thinking = None, options.thinking
        if options.template != "auto":
            raise AhaError("A chat API applies its own template. For aha_template, use local-completions.")
        settings["until"] = settings.get("until") or [HARMLESS_STOP]
        _check_temperature_is_obeyed(target, settings)
        if thinking is not None:
            settings["chat_template_kwargs"] = {"enable_thinking": thinking}
    else:
        template = _template(target, options, system)
        thinking = template.thinking
        _check_think_tags(target, template, options)
        budget = _fit(target, asked, max(len(target.encode(template.fill(q))) for q in questions))
    _check_budget_is_obeyed(target, budget)
    return Plan(template, thinking, settings | {"max_gen_toks": budget}, asked)


def _sampling(target: Target, gen_kwargs: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in gen_kwargs.items() if name not in BUDGET_NAMES}
    if "max_length" in settings:
        raise AhaError("Give the budget as max_gen_toks in --gen_kwargs; max_length counts the prompt too.")
    for name in ("temperature", "top_p"):
        if not isinstance(settings.get(name, 0), int | float):
            raise AhaError(f"{name} in --gen_kwargs must be a number, not {settings[name]!r}.")
    # Some back ends read only the one, and some only the other.
    if not settings.get("do_sample", True) or not settings.get("temperature"):
        settings |= {"do_sample": False, "temperature": 0.0}
        settings.pop("top_p", None)
        if target.cached:
            raise AhaError(
                "--use_cache would serve one model's greedy answers for another, and drops what we record "
                "about them. Leave it out; --model aha resumes by itself."
            )
    if target.kind in ("aha", "hf"):
        off = {"top_k": 0, "repetition_penalty": 1.0} if settings["do_sample"] else {}
        settings = neutralizers(target.lm.model) | off | settings
    return settings


def _asked_budget(target: Target, gen_kwargs: dict[str, Any], metadata: dict[str, Any]) -> int:
    given = [source[name] for source in (gen_kwargs, metadata) for name in BUDGET_NAMES if name in source]
    # A model that a Python caller made holds its budget itself.
    own = getattr(target.lm, "_max_gen_toks", HARNESS_DEFAULT_BUDGET)
    budget = given[0] if given else own if own != HARNESS_DEFAULT_BUDGET else DEFAULT_BUDGET
    if not str(budget).isdecimal() or int(budget) < 1:
        raise AhaError(f"max_gen_toks must be a positive whole number, not {budget!r}.")
    return int(budget)


def _template(target: Target, options: TaskOptions, system: str | None) -> Template:
    variables = dict(getattr(target.lm, "chat_template_args", None) or {})
    back_ends_mode = variables.pop("enable_thinking", getattr(target.lm, "enable_thinking", None))
    thinking = back_ends_mode if options.thinking is None else options.thinking
    template = choose_template(
        target.tokenizer, choice=options.template, thinking=thinking, system=system, variables=variables
    )
    if options.thinking is not None and template.thinking is None:
        raise AhaError(f"Leave out aha_thinking: this model's template ({template.name}) has only one mode.")
    if getattr(target.lm, "force_wait", 0) and template.thinking is False:
        raise AhaError("force_wait needs a model that thinks. Set aha_thinking to true in --metadata.")
    if getattr(target.lm, "force_wait", 0) and options.think_tags[0] not in THINK_TAGS:
        raise AhaError("force_wait knows only the common think tags, and cannot be used with aha_think_tags.")
    return replace(template, text=target.with_one_bos(template.text))


def _check_think_tags(target: Target, template: Template, options: TaskOptions) -> None:
    """Without its closing tag, thinking cannot be told from the answer."""
    if target.kind != "hf" or template.thinking is False or target.lm.think_end_token is not None:
        return
    tokenizer = target.tokenizer
    for opening, closing in options.think_tags:
        ids = tokenizer.encode(closing, add_special_tokens=False)
        thinks = opens_thinking(template.text, ((opening, closing),)) or closing in str(
            tokenizer.chat_template
        )
        if thinks and tokenizer.decode(ids, skip_special_tokens=True) != tokenizer.decode(ids):
            raise AhaError(
                f"--model hf drops this model's {closing} from its responses, so thinking would be graded as "
                "the answer. Use --model aha, which takes the same arguments and keeps the tag."
            )


def _fit(target: Target, budget: int, longest_prompt: int) -> int:
    """One budget for the whole task, since `hf` batches only requests with equal settings."""
    window = target.window
    if window is None or longest_prompt + budget <= window:
        return budget
    if target.window_is_assumed:
        raise AhaError(
            f"This back end assumes a window of {window + 1:,} tokens, and would cut the puzzle off to make "
            f"room for a budget of {budget:,}. Add the server's real window to --model_args as max_length=N."
        )
    room = window - longest_prompt
    if room < min(SMALLEST_ROOM, budget):
        raise AhaError(
            f"A prompt of {longest_prompt:,} tokens leaves no room in a window of {window:,}. "
            "Choose a lower level, or raise max_length in --model_args if the model allows it."
        )
    logger.warning(
        "The budget is %d tokens, not %d: no more fit the model's window of %d.", room, budget, window
    )
    return room


def _check_budget_is_obeyed(target: Target, budget: int) -> None:
    config = getattr(target.lm.model, "generation_config", None) if target.kind == "hf" else None
    if (fixed := getattr(config, "max_new_tokens", None)) not in (None, budget):
        raise AhaError(
            f"On --model hf, this model's generation_config would replace the budget of {budget:,} tokens by "
            f"{fixed:,}. Use --model aha, or --gen_kwargs max_gen_toks={fixed}."
        )


def _check_temperature_is_obeyed(target: Target, settings: dict[str, Any]) -> None:
    """openai-chat-completions sets it to 1 for any model with a 5 in its name, such as Qwen2.5."""
    payload = target.lm._create_payload(chat("", None), generate=True, gen_kwargs=deepcopy(settings))
    if (sent := payload.get("temperature", settings["temperature"])) != settings["temperature"]:
        raise AhaError(
            f"This back end would sample at temperature {sent}, and log {settings['temperature']}. "
            f"Use --model local-chat-completions or, if the model allows no other, "
            f"--gen_kwargs temperature={sent}."
        )
