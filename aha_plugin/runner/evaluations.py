"""The harness runs that a command line asks for."""

from argparse import Namespace
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from lm_eval.utils import simple_parse_args_string

from aha_plugin.task.options import TaskOptions
from analyzer.errors import AhaError
from analyzer.model_names import bare_name

# The paper's Figure 2: each no-aha model, followed by its aha model.
PAPER_MODELS = (
    *("Qwen/Qwen2.5-Math-1.5B-Instruct", "deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B"),
    *("Qwen/Qwen2.5-Math-7B-Instruct", "deepseek-ai/DeepSeek-R1-Distill-Qwen-7B"),
    *("meta-llama/Llama-3.1-8B-Instruct", "deepseek-ai/DeepSeek-R1-Distill-Llama-8B"),
    *("Qwen/Qwen2.5-14B-Instruct", "deepseek-ai/DeepSeek-R1-Distill-Qwen-14B"),
)
MODES: dict[str | None, list[bool | None]] = {
    None: [None],
    "on": [True],
    "off": [False],
    "both": [False, True],
}
TRANSFORMERS_BACKENDS = ("aha", "hf", "hf-auto", "huggingface")
ENGINE_SEEDS = {"vllm": "seed", "sglang": "random_seed"}
# The back ends that hold the model in this process, under a name that the analyzer can load too.
LOCAL_BACKENDS = (*TRANSFORMERS_BACKENDS, *ENGINE_SEEDS)


@dataclass(frozen=True)
class Evaluation:
    model: str
    title: str
    model_args: dict[str, Any]
    metadata: dict[str, Any]


def plan_evaluations(options: Namespace) -> list[Evaluation]:
    """Every model in every mode; interventions run beside their baseline, in the mode that thinks."""
    models = list(dict.fromkeys([*options.models, *(PAPER_MODELS if options.paper else ())]))
    if not models:
        raise AhaError("Name at least one model, or give --paper for the paper's eight.")
    interventions: dict[str, dict[str, Any]] = {}
    if options.forbid_reflection:
        interventions["forbid reflection"] = {"forbid_reflection": True}
    if options.force_wait:
        interventions[f"force wait {options.force_wait}"] = {"force_wait": options.force_wait}
    if interventions and options.backend != "aha":
        raise AhaError("--forbid-reflection and --force-wait need --backend aha.")

    TaskOptions.from_metadata(_metadata(None, options))  # refuses a bad value before any model is loaded
    _check_pairs(options, models)
    modes = MODES[options.thinking]
    evaluations = []
    for model in models:
        for mode in modes:
            for label, arguments in {"": {}, **(interventions if mode == modes[-1] else {})}.items():
                labels = filter(None, [{True: "thinking on", False: "thinking off", None: ""}[mode], label])
                title = f"{model} [{', '.join(labels)}]".removesuffix(" []")
                model_args = _model_args(model, options) | arguments
                evaluations.append(Evaluation(model, title, model_args, _metadata(mode, options)))
    return evaluations


def _check_pairs(options: Namespace, models: list[str]) -> None:
    """A model's full name is known only from its logs, but a misspelling need not wait for them."""
    given = [*models, *map(str, simple_parse_args_string(options.model_args).values())]
    known = {bare_name(name).partition("@")[0] for name in given}
    for name in chain.from_iterable(options.pair or ()):
        if bare_name(name).partition("@")[0] not in known:
            raise AhaError(f"--pair: {name!r} is none of the models to run, {', '.join(models)}.")


def _model_args(model: str, options: Namespace) -> dict[str, Any]:
    if options.backend not in LOCAL_BACKENDS:
        return {"model": model, "seed": options.seed} | simple_parse_args_string(options.model_args)
    name, _, revision = (model, "", "") if Path(model).exists() else model.partition("@")
    arguments = {
        "pretrained": name,
        "revision": revision,
        "dtype": options.dtype != "auto" and options.dtype,
        "trust_remote_code": options.trust_remote_code,
        "word_lists": options.backend == "aha" and options.word_lists and str(options.word_lists),
    }
    if options.backend in TRANSFORMERS_BACKENDS and options.device_map:
        arguments |= {"parallelize": True, "device_map": options.device_map}
    given = {name: value for name, value in arguments.items() if value}
    if seed_name := ENGINE_SEEDS.get(options.backend):
        # The harness's sglang back end trusts remote code unless it is told not to.
        given |= {seed_name: options.seed, "trust_remote_code": options.trust_remote_code}
    return given | simple_parse_args_string(options.model_args)


def _metadata(thinking: bool | None, options: Namespace) -> dict[str, Any]:
    metadata = {
        "aha_thinking": thinking,
        "aha_repeats": options.repeats,
        "aha_seed": options.puzzle_seed,
        "aha_template": options.template,
        "aha_think_tags": options.think_tags,
    }
    return {key: value for key, value in metadata.items() if value is not None}
