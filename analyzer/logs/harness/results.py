"""What a results file says about its run. Nothing else reads that file, since it may hold secrets."""

import gzip
import re
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from analyzer.errors import AhaError
from analyzer.logs.harness import settings
from analyzer.logs.json_lines import MAX_LINE_BYTES, parse_json, shown
from analyzer.logs.log_file import Settings
from analyzer.logs.values import as_level, digest, mapping_at
from analyzer.trace import Checkpoint

# The harness's order: an adapter names the run, not the model under it.
_NAME_ARGUMENTS = ("peft", "lora_local_path", "delta", "pretrained", "model", "path", "engine")
_HOSTED_BACKENDS = ("openai", "anthropic", "textsynth", "watsonx")
_API_BACKENDS = ("local-", "litellm", *_HOSTED_BACKENDS)
# These back ends generate the harness's default number of tokens unless they are told otherwise.
_DEFAULT_BUDGETS = dict.fromkeys(
    ("hf", "aha", "vllm", "sglang", "local-completions", "local-chat-completions"),
    settings.HARNESS_DEFAULT_BUDGET,
)
_BACKEND_ALIASES = {"huggingface": "hf", "hf-auto": "hf"}


@dataclass(frozen=True)
class TaskConfig:
    filters: tuple[str, ...] = ()
    repeats: int | None = None
    shots: int | None = None
    docs: int | None = None
    version: int | None = None


@dataclass(frozen=True)
class Results:
    model: str | None = None
    checkpoint: Checkpoint | None = None
    version: str | None = None
    heeds_do_sample: bool = True
    switched_our_tasks: bool = False  # aha_thinking was given
    default_budget: int | None = None
    settings: Settings = field(default_factory=dict)
    tasks: dict[str, TaskConfig] = field(default_factory=dict)


def read_results(path: Path) -> Results:
    stored = _load(path)
    config = mapping_at(stored, "config")
    arguments = settings.parse_arguments(config.get("model_args"))
    backend = _text(stored.get("model_source")) or _text(config.get("model")) or ""
    backend = _BACKEND_ALIASES.get(backend, backend)
    names = [_text(arguments.get(name)) for name in _NAME_ARGUMENTS] + [_text(stored.get("model_name"))]
    version = _text(stored.get("lm_eval_version"))
    heeds_do_sample = _heeds_do_sample(backend, version)
    configs = mapping_at(stored, "configs")
    return Results(
        model=next(filter(None, names), None),
        checkpoint=_checkpoint(arguments, backend),
        version=version,
        heeds_do_sample=heeds_do_sample,
        switched_our_tasks=any("aha_thinking" in mapping_at(configs, task, "metadata") for task in configs),
        default_budget=settings.budget(arguments) or _DEFAULT_BUDGETS.get(backend),
        settings=_run_settings(stored, arguments, backend, heeds_do_sample),
        tasks={task: _task_config(stored, task) for task in configs},
    )


def _heeds_do_sample(backend: str, version: str | None) -> bool:
    """APIs are never sent it. sglang lets a temperature overrule it, and so did vllm up to 0.4.9."""
    is_old_vllm = backend == "vllm" and re.match(r"0\.4\.\d\b", version or "0.4.0")
    return not (is_old_vllm or backend.startswith(("sglang", *_API_BACKENDS)))


def _load(path: Path) -> dict[str, Any]:
    opener = gzip.open if path.suffix == ".gz" else open
    way_out = "Restore it, or move it away to read the samples without their settings."
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return mapping_at(parse_json(file.read(MAX_LINE_BYTES)))
    # The cause is dropped: a decoding error carries the text around it.
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
        raise AhaError(f"{shown(path)}{line}: this results file is not valid JSON. {way_out}") from None
    except OSError as error:
        raise AhaError(f"Cannot read {shown(path)}: {error.strerror}. {way_out}") from None


def _text(value: Any) -> str | None:
    value = settings.public(value)
    return None if value is None else str(value)


def _checkpoint(arguments: dict[str, Any], backend: str) -> Checkpoint | None:
    pretrained = _text(arguments.get("pretrained")) or _text(arguments.get("model"))
    hosted = backend.startswith(_HOSTED_BACKENDS) and "base_url" not in arguments
    # With these, `pretrained` alone would load other weights than those that ran.
    altered = _text(arguments.get("delta")) or _text(arguments.get("gguf_file"))
    if pretrained is None or hosted or altered:
        return None
    revision = _text(arguments.get("revision"))
    return Checkpoint(
        pretrained,
        revision=None if revision == "main" else revision,
        subfolder=_text(arguments.get("subfolder")),
        tokenizer=_text(arguments.get("tokenizer")),
        peft=_text(arguments.get("peft")) or _text(arguments.get("lora_local_path")),
    )


def _run_settings(
    stored: dict[str, Any], arguments: dict[str, Any], backend: str, heeds_do_sample: bool
) -> Settings:
    config = mapping_at(stored, "config")
    generation = settings.parse_arguments(config.get("gen_kwargs"))
    sampling = settings.sampling(generation, heeds_do_sample)
    dtype = _text(config.get("model_dtype")) or _text(arguments.get("dtype")) or "auto"
    instruction = stored.get("system_instruction")
    found = (
        settings.pick(arguments, settings.MODEL_ARGUMENTS)
        | settings.mode(arguments)
        | settings.mode(generation)
    )
    found |= {name: value for name, value in sampling.items() if name in generation}
    found |= {
        "backend": backend or None,
        "dtype": None if dtype == "auto" else dtype.removeprefix("torch."),
        "max_tokens": settings.budget(generation),
        "chat_template": stored["chat_template"] is not None if "chat_template" in stored else None,
        "system_instruction": digest(instruction)[:6] if instruction else None,
        "seed": as_level(arguments.get("seed", config.get("torch_seed"))),
    }
    if found.get("revision") == "main":
        del found["revision"]
    return settings.known(found)


def _task_config(stored: dict[str, Any], task: str) -> TaskConfig:
    config = mapping_at(stored, "configs", task)
    filters = config.get("filter_list")
    names = [_text(mapping_at(entry).get("name")) for entry in filters] if isinstance(filters, list) else []
    return TaskConfig(
        filters=tuple(filter(None, names)),
        repeats=as_level(config.get("repeats")),
        shots=as_level(config.get("num_fewshot")),
        docs=as_level(mapping_at(stored, "n-samples", task).get("effective")),
        version=as_level(mapping_at(config, "metadata").get("version")),
    )
