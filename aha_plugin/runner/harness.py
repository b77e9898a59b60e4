"""One run of the harness, from loading the model to the logs on disk."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

import datasets
import lm_eval.evaluator
from lm_eval.api.registry import get_model
from lm_eval.loggers.utils import get_commit_from_path
from lm_eval.utils import simple_parse_args_string

from aha_plugin.hook import register_backend
from aha_plugin.runner.evaluations import ENGINE_SEEDS, TRANSFORMERS_BACKENDS, Evaluation
from aha_plugin.runner.saving import save_logs
from aha_plugin.runner.tasks import Tasks
from aha_plugin.task.plan import DEFAULT_BUDGET
from analyzer.errors import AhaError
from analyzer.logs.harness import settings
from analyzer.model import processes
from analyzer.model.hardware import pick_device, release_memory
from analyzer.model.loading import cannot_load
from analyzer.model.tokenization import thinking_variables

# The harness cuts a prompt to make room for the budget, so this much of the window is left to prompts.
PROMPT_ROOM = 4096


def evaluate(evaluation: Evaluation, tasks: Tasks, options: Namespace) -> list[Path]:
    """The samples files that were written. Every process returns them."""
    # Its warnings are about flags that this command does not have.
    logging.getLogger("lm_eval.evaluator").setLevel(logging.ERROR)
    datasets.disable_progress_bars()
    # Its own way calls git, which prints "fatal: not a git repository" in most folders.
    lm_eval.evaluator.get_git_commit_hash = lambda: get_commit_from_path(Path.cwd())
    results, template = _simple_evaluate(_load(evaluation, options), evaluation, tasks, options)
    release_memory()
    paths = save_logs(results, options.backend, template, options.output / "logs") if results else []
    return processes.gather(paths, options.device)


def _simple_evaluate(
    lm: Any, evaluation: Evaluation, tasks: Tasks, options: Namespace
) -> tuple[dict[str, Any] | None, str | None]:
    """The results, and the chat template that other tasks than ours got. Ours write their own prompts."""
    gen_kwargs = simple_parse_args_string(options.gen_kwargs)
    if options.max_tokens:
        gen_kwargs["max_gen_toks"] = options.max_tokens
    model_args, metadata = dict(evaluation.model_args), dict(evaluation.metadata)
    chat = not tasks.all_ours and _is_chat_model(lm)
    if chat and (thinking := evaluation.metadata.get("aha_thinking")) is not None:
        if options.backend not in TRANSFORMERS_BACKENDS:
            raise AhaError("With other tasks than ours, --thinking needs --backend aha or hf.")
        lm.chat_template_args |= thinking_variables(thinking)
        model_args["chat_template_args"] = lm.chat_template_args
    # The harness would allow 256 tokens to a task that sets no budget, which ends most reasoning early.
    if not tasks.all_ours and options.backend in ("aha", *ENGINE_SEEDS) and not settings.budget(model_args):
        room = max(lm.max_length - PROMPT_ROOM, settings.HARNESS_DEFAULT_BUDGET)
        model_args["max_gen_toks"] = lm._max_gen_toks = min(DEFAULT_BUDGET, room)
        metadata["max_gen_toks"] = DEFAULT_BUDGET  # our tasks fit theirs to the window themselves
    try:
        results = lm_eval.simple_evaluate(
            model=lm,
            model_args=model_args,
            tasks=list(tasks.members),
            task_manager=tasks.manager(model_args | metadata),
            limit=options.limit,
            gen_kwargs=gen_kwargs or None,
            apply_chat_template=chat,
            fewshot_as_multiturn=chat,
            torch_random_seed=options.seed,
        )
    except (OSError, ValueError) as error:  # a server that is down, a data set or a setting that is unknown
        raise AhaError(f"The harness stopped on {evaluation.title}: {error}") from error
    return results, lm.chat_template(True) if chat else None


def _load(evaluation: Evaluation, options: Namespace) -> Any:
    register_backend()
    try:
        backend = get_model(options.backend)
    except (ValueError, ImportError) as error:
        raise AhaError(f"Cannot use --backend {options.backend}: {error}") from error
    placement = {"batch_size": options.batch_size, "device": options.device}
    if options.backend in ENGINE_SEEDS:
        placement["batch_size"] = options.batch_size or "auto"  # or they would take one request at a time
    if options.backend in TRANSFORMERS_BACKENDS:
        placement["device"] = str(pick_device(options.device))
    try:
        return backend.create_from_arg_obj(evaluation.model_args, placement)
    except AhaError:
        raise
    except Exception as error:  # the hub, the file formats and each back end raise their own kinds
        raise AhaError(cannot_load(evaluation.model, error)) from error


def _is_chat_model(lm: Any) -> bool:
    tokenizer = getattr(lm, "tokenizer", None)
    return tokenizer is None or bool(getattr(tokenizer, "chat_template", None))
