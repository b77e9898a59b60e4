"""The task class that every YAML in `lm_eval_tasks/configs` names."""

import logging
from collections import defaultdict
from copy import deepcopy
from dataclasses import replace
from typing import Any

import datasets
from lm_eval.api.instance import Instance
from lm_eval.api.task import ConfigurableTask

import lm_eval_tasks
from aha_plugin.task import api_replies
from aha_plugin.task.metrics import puzzle_metrics
from aha_plugin.task.options import TaskOptions
from aha_plugin.task.plan import make_plan
from aha_plugin.task.records import infer_record
from aha_plugin.task.target import find_target
from aha_plugin.task.templates import chat
from analyzer.errors import AhaError
from analyzer.measurement import measure
from analyzer.outcome import graded
from analyzer.recording import Record, Recording
from analyzer.text.word_lists import PAPER_LISTS
from analyzer.trace import Trace
from lm_eval_tasks.thinking import THINK_TAGS

logger = logging.getLogger("lm_eval.aha")

Doc = dict[str, Any]


class PuzzleTask(ConfigurableTask):
    def __init__(self, config: dict[str, Any]) -> None:
        config = {key: value for key, value in config.items() if key != "class"}
        named = lm_eval_tasks.parse_task_name(config["task"])
        if named is None:
            raise AhaError(f"{config['task']} is none of our tasks, whose names give their family and level.")
        self._family_name, self._level = named
        self._family = lm_eval_tasks.FAMILIES[self._family_name]
        self._options = TaskOptions.from_metadata(config.get("metadata") or {})
        config["repeats"] = self._options.repeats or config.get("repeats", 1)
        # Unless this is set, the harness searches the hub for every metric that it does not know.
        config["process_results"] = f"{type(self).__name__}.process_results"
        self._outcomes: dict[str, tuple[str | None, list[Record]]] = {}
        super().__init__(config=config)

    def download(self, *_: Any, **__: Any) -> None:
        self.dataset = {"test": self._generate("test")}

    def training_docs(self) -> datasets.Dataset:
        return self._generate("train")

    def fewshot_docs(self) -> None:
        """There are none: a worked example would set the very style of reasoning that is measured."""

    def doc_to_target(self, doc: Doc, doc_to_target: Any = None) -> str:
        return self._family.reference_answer(doc)

    def build_all_requests(self, *, system_instruction: str | None = None, **options: Any) -> None:
        metadata = self.config.metadata or {}
        self._target = find_target(metadata)
        self._system = system_instruction
        self._plan = make_plan(
            self._target,
            self._options,
            [doc["question"] for doc in self.eval_docs],
            gen_kwargs=self.config.generation_kwargs,
            metadata=metadata,
            system=system_instruction,
        )
        if self._target.is_api:
            api_replies.listen(self._target.lm)
        # The harness's request cache knows neither the model nor the seed, and building takes no time.
        super().build_all_requests(**options | {"cache_requests": False})

    def fewshot_context(self, doc: Doc, *_: Any, **__: Any) -> Any:
        """The finished prompt, whether or not --apply_chat_template is on."""
        if self._plan.template is None:
            return self._target.lm.apply_chat_template(chat(doc["question"], self._system))
        return self._plan.template.fill(doc["question"])

    def construct_requests(
        self, doc: Doc, ctx: Any, *, metadata: tuple[str, int, int], **_: Any
    ) -> list[Instance]:
        name, doc_id, repeats = metadata
        settings = [self._plan.gen_kwargs]
        if repeats > 1 and (seed := self._target.request_seed) is not None:
            # With one seed for all, the repeats would be equal, so each has to be a request of its own.
            first = self._plan.gen_kwargs.get("seed", seed)
            settings, repeats = [self._plan.gen_kwargs | {"seed": first + k} for k in range(repeats)], 1
        return [
            Instance("generate_until", doc, (ctx, deepcopy(gen_kwargs)), index, (name, doc_id, repeats))
            for index, gen_kwargs in enumerate(settings)
        ]

    def apply_filters(self) -> None:
        """Gather each puzzle's repeats in one request, and attach what we know of them for the log."""
        by_doc = defaultdict(list)
        for instance in self.instances:
            by_doc[instance.doc_id].append(instance)
        self._instances = [self._gathered(instances) for instances in by_doc.values()]
        if any(record.reasoning_stripped for _, records in self._outcomes.values() for record in records):
            logger.warning(
                "%s: the reasoning was stripped before it reached us, so reflection and collapse are NaN. To "
                "keep it, use --model aha, drop think_end_token, or use the server's completions endpoint.",
                self.config.task,
            )

    def process_results(self, doc: Doc, results: list[Any]) -> dict[str, Any]:
        if "bypass" in self._metric_fn_list:  # --predict_only
            return {"bypass": None}
        responses = [results[0]] if isinstance(results[0], str) else results[0]
        prompt, records = self._outcomes.get(doc["question"], (None, [Record()] * len(responses)))
        words = getattr(self._target.lm, "words", PAPER_LISTS) if self._outcomes else PAPER_LISTS
        traces = [self._trace(doc, prompt, *repeat) for repeat in zip(responses, records, strict=True)]
        return puzzle_metrics([measure(trace, words, self._options.think_tags).row for trace in traces])

    def _generate(self, split: str) -> datasets.Dataset:
        docs = self._family.generate(self._level, split=split, seed=self._options.seed)
        return datasets.Dataset.from_list(docs)

    def _gathered(self, instances: list[Instance]) -> Instance:
        first = instances[0]
        # With several processes, the harness pads a list of requests by running its last one again.
        responses = [response for instance in instances for response in instance.resps[: instance.repeats]]
        prompt, gen_kwargs, *rest = first.args
        recording = Recording.from_json(rest[0]) if rest else None
        records = (
            list(recording.records)
            if recording
            else [infer_record(r, self._target, self._plan) for r in responses]
        )
        plan = self._plan
        settings = (recording.settings if recording else {}) | {
            "template": plan.template.name if plan.template else "server",
            "puzzle_seed": self._options.seed,
            "max_tokens": plan.asked_budget,
        }
        if plan.thinking is not None:
            settings["thinking"] = plan.thinking
        if self._options.think_tags[0] not in THINK_TAGS:
            settings["think_tags"] = list(self._options.think_tags[0])
        first.arguments = (prompt, gen_kwargs, Recording(records, settings).to_json())
        first.resps = list(map(str, responses))
        first.filtered_resps["none"] = first.resps[0] if len(responses) == 1 else first.resps
        self._outcomes[first.doc["question"]] = (prompt if isinstance(prompt, str) else None, records)
        return first

    def _trace(self, doc: Doc, prompt: str | None, response: str, record: Record) -> Trace:
        trace = Trace(
            model="",
            task=self._family_name,
            level=self._level,
            id="",
            repeat=0,
            puzzle="",
            response=response if record.text is None else record.text,
            prompt=prompt or doc["question"],
            doc=doc,
            cut_off=record.cut_off,
            reasoning_stripped=record.reasoning_stripped,
            scores=record.scores,
        )
        # Without its doc, `measure` skips the search for candidate answers, which this table does not show.
        return replace(graded(trace, self._options.think_tags), doc=None)
