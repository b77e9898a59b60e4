"""`lm_eval --model aha`."""

import logging
from collections import Counter, defaultdict
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.utils import handle_stop_sequences, normalize_gen_kwargs, postprocess_generated_text

from aha_plugin.backend.fingerprint import behaviour, fingerprint
from aha_plugin.backend.response import Request
from aha_plugin.backend.sampling import Sampling
from aha_plugin.backend.session import Finished, Job, answer
from aha_plugin.generation_config import DEFAULT_TOP_K, NEUTRAL, set_by_model
from analyzer.errors import AhaError
from analyzer.logs.harness.settings import BUDGET_NAMES, HARNESS_DEFAULT_BUDGET
from analyzer.model import processes
from analyzer.model.hardware import best_device, best_dtype, pick_device
from analyzer.model.loading import repaired
from analyzer.model.token_scores import WordTokens
from analyzer.recording import Record, Recording
from analyzer.text.word_lists import PAPER_LISTS, WordLists

logger = logging.getLogger("lm_eval.aha")

# What the harness passes when the user named no device, even on a machine without CUDA.
UNCHOSEN_DEVICES = (None, "cuda", "cuda:0")


class AhaLM(HFLM):
    """The `hf` back end, with generation that is faster, resumes, and records token scores.

    Besides `hf`'s arguments it takes `seed` (by default torch's, which `--seed` sets), `word_lists` (a JSON
    file), and the interventions `forbid_reflection` and `force_wait`.
    """

    def __init__(
        self,
        pretrained: Any,
        *,
        device: str | None = None,
        dtype: Any = "auto",
        max_batch_size: int | None = None,
        seed: int | None = None,
        word_lists: str | None = None,
        forbid_reflection: bool = False,
        force_wait: int = 0,
        **hf_arguments: Any,
    ) -> None:
        if not isinstance(forbid_reflection, bool) or not isinstance(force_wait, int) or force_wait < 0:
            raise AhaError("In --model_args, forbid_reflection is true or false, and force_wait is a count.")
        budgets = [hf_arguments.pop(name) for name in BUDGET_NAMES if name in hf_arguments]
        self._max_gen_toks = budgets[0] if budgets else HARNESS_DEFAULT_BUDGET
        self._seed, self._largest_batch = seed, max_batch_size
        self._forbid_reflection, self.force_wait = forbid_reflection, int(force_wait)
        self.words = WordLists.from_file(word_lists) if word_lists else PAPER_LISTS
        if processes.count() > 1:
            processes.join(device)
        chosen = best_device() if device in UNCHOSEN_DEVICES else pick_device(device)
        if max_batch_size:
            hf_arguments["max_batch_size"] = max_batch_size
        dtype = best_dtype(chosen) if dtype == "auto" else dtype
        super().__init__(pretrained, device=str(chosen), dtype=dtype, **hf_arguments)
        if hasattr(self, "accelerator"):
            # `hf` shares work only between GPUs, and numbers the processes of each machine from zero.
            self._rank, self._world_size = self.accelerator.process_index, self.accelerator.num_processes

    @property
    def max_gen_toks(self) -> int:
        return self._max_gen_toks

    @cached_property
    def _word_tokens(self) -> WordTokens:
        return WordTokens.of(self.tokenizer, self.words)

    def _create_tokenizer(self, *arguments: Any, **options: Any) -> None:
        super()._create_tokenizer(*arguments, **options)
        where = {name: options[name] for name in ("revision", "subfolder") if options.get(name)}
        self.tokenizer: Any = repaired(self.tokenizer, **where)

    def generate_until(self, requests: list[Instance], disable_tqdm: bool = False) -> list[str]:
        jobs = self._jobs(requests)
        if unserved := [request for request, job in zip(requests, jobs, strict=True) if job is None]:
            if self._forbid_reflection or self.force_wait:
                raise AhaError(f"An intervention cannot be combined with the settings {unserved[0].args[1]}.")
            logger.warning("Only the hf loop serves %s, so no scores are recorded.", unserved[0].args[1])
        stock_texts = iter(super().generate_until(unserved, disable_tqdm) if unserved else ())
        mixed = self.mixed_precision_dtype
        with torch.autocast(self.device.type, dtype=mixed, enabled=mixed is not None):
            answers = iter(
                answer(
                    self.model,
                    self.tokenizer,
                    [job for job in jobs if job is not None],
                    identity=self._identity(),
                    words=self.words,
                    word_tokens=self._word_tokens,
                    forbid_reflection=self._forbid_reflection,
                    choose_size=self._batch_size_for,
                )
            )

        texts, records = [], defaultdict(list)
        for request, job in zip(requests, jobs, strict=True):
            if job is None:
                texts.append(next(stock_texts))
                continue
            finished = next(answers)
            texts.append(text := self._as_hf_logs_it(finished, job[0]))
            record = finished.record
            records[id(request)].append(replace(record, text=None) if record.text == text else record)
            self.cache_hook.add_partial("generate_until", request.args[:2], text)
        self._attach(requests, records)
        return texts

    def _identity(self) -> tuple[object, ...]:
        made_by_caller = not isinstance(self.pretrained, str) and self.backend == "causal"
        probe = behaviour(self.model) if made_by_caller else None
        return fingerprint(self.model, self.tokenizer), self.mixed_precision_dtype, probe

    def _jobs(self, requests: list[Instance]) -> list[Job | None]:
        """None for a request whose settings, such as beam search, only transformers implements."""
        seed = torch.initial_seed() if self._seed is None else self._seed
        end_text = self.tok_decode(self.eot_token_id, skip_special_tokens=False)
        from_model = set_by_model(self.model) | self._from_model("top_k", "top_p", "eos_token_id")
        repeats: Counter[str] = Counter()
        jobs: list[Job | None] = []
        for context, gen_kwargs, *_ in (request.args for request in requests):
            settings = from_model | normalize_gen_kwargs(gen_kwargs, self.max_gen_toks)
            stops = handle_stop_sequences(settings.pop("until"), eos=end_text)
            budget, end_tokens = settings.pop("max_gen_toks"), settings.pop("eos_token_id", [])
            sampling = _sampling(settings)
            if sampling is None or self.backend != "causal":
                jobs.append(None)
                continue
            if not 0 < budget < self.max_length:
                raise AhaError(
                    f"A budget of {budget} tokens does not fit the model's window of {self.max_length}. "
                    "Change max_gen_toks in --gen_kwargs."
                )
            prompt, _ = self.tok_batch_encode(
                [context], left_truncate_len=self.max_length - budget, truncation=self.truncation
            )
            identity = repr((context, gen_kwargs))
            request = Request(
                prompt=tuple(prompt[0].tolist()) or (self.prefix_token_id,),
                budget=budget,
                stop_strings=tuple(filter(None, stops)),
                end_tokens=tuple(end_tokens) if isinstance(end_tokens, list) else (end_tokens,),
                seed=seed,
                repeat=repeats[identity],
                force_wait=self.force_wait,
            )
            repeats[identity] += 1
            jobs.append((request, sampling))
        return jobs

    def _from_model(self, *names: str) -> dict[str, Any]:
        values = {name: getattr(self.model.generation_config, name, None) for name in names}
        return {name: value for name, value in values.items() if value is not None}

    def _batch_size_for(self, automatic: int) -> int:
        # The harness passes 1 when the user named no size.
        size = automatic if self.batch_size in (1, "auto") else self.batch_size
        return min(size, self._largest_batch or size)

    def _as_hf_logs_it(self, finished: Finished, request: Request) -> str:
        ids, think_end = finished.ids, self.think_end_token
        if isinstance(think_end, int):
            answer_start = len(ids) - ids[::-1].index(think_end) if think_end in ids else 0
            text, think_end = self.tok_decode(ids[answer_start:]).lstrip(), None
        else:
            text = self.tok_decode(ids)
        return postprocess_generated_text(text, list(request.stop_strings), think_end)

    def _attach(self, requests: list[Instance], records: dict[int, list[Record]]) -> None:
        settings = {
            "dtype": str(self.model.dtype).removeprefix("torch."),
            "forbid_reflection": self._forbid_reflection,
            "force_wait": self.force_wait,
            "words_left_out": list(self._word_tokens.left_out),
        }
        for request in requests:
            if own := records.pop(id(request), None):
                # With several processes, the harness pads the shorter lists with extra repeats.
                recording = Recording(own[: request.repeats], settings)
                request.arguments = (*request.args[:2], recording.to_json())


def _sampling(settings: dict[str, Any]) -> Sampling | None:
    """The sampler for transformers' settings, or None if they need more than it does."""
    ours = {field.name for field in fields(Sampling)}
    others = {name: value for name, value in settings.items() if name not in {*ours, "do_sample"}}
    if any(name not in NEUTRAL or value not in (None, NEUTRAL[name]) for name, value in others.items()):
        return None
    if not settings["do_sample"]:
        return Sampling(repetition_penalty=float(settings.get("repetition_penalty") or 1))
    given = {name: value for name, value in ({"top_k": DEFAULT_TOP_K} | settings).items() if name in ours}
    return Sampling(**{name: value for name, value in given.items() if value is not None})
