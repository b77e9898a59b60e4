"""The part of an analysis that loads models: token scores that the logs lack, and hidden states."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from analyzer.errors import AhaError
from analyzer.hidden_states import Tables
from analyzer.model.jobs import Replay, refused, states_from_bytes
from analyzer.model.options import LoadOptions
from analyzer.model.passes import ModelPasses
from analyzer.model.probing import levelled_prompts, prompt_of
from analyzer.outcome import seems_cut_off
from analyzer.recording import TokenScores
from analyzer.stats.latent import analyze_states, empty_tables
from analyzer.store import Store
from analyzer.text.word_lists import WordLists
from analyzer.trace import Checkpoint, Run, Trace


class ModelStage:
    """Keeps one model loaded at a time."""

    def __init__(
        self, runs: Sequence[Run], options: LoadOptions, words: WordLists, model_paths: Mapping[str, str]
    ) -> None:
        self.notices: list[str] = []
        self.states: dict[str, Tables] = {}
        self.descriptions: dict[str, dict[str, Any]] = {}
        self._runs, self._options, self._words = runs, options, words
        self._passes: ModelPasses | None = None
        self._checkpoints = {run.name: _located(run, model_paths) for run in runs}
        _check_revisions(self._checkpoints.values())
        known = {name for run in runs for name in _names(run)}
        if unknown := sorted(model_paths.keys() - known):
            models = ", ".join(run.name for run in runs)
            raise AhaError(f"--model-path names {unknown[0]}, but the models in these logs are {models}.")
        for name in (name for name, checkpoint in self._checkpoints.items() if checkpoint is None):
            self.notices.append(f"{name}: its log names no weights to load. Give them with --model-path.")

    def run(
        self, traces: Sequence[Trace], count: int | None, has_states: Container[str]
    ) -> Iterator[tuple[int, Trace]]:
        """Yields the traces that got scores, by number. `states` is complete once it is exhausted."""
        for run in self._runs:
            own = {number: trace for number, trace in enumerate(traces) if trace.model == run.name}
            yield from self._scored(run, own)
            # An intervention acts on the response only, so its baseline's hidden states are its own.
            if count != 0 and not run.intervened and run.name not in has_states:
                self.states[run.name] = self._hidden_states(run, list(own.values()), count)
        Store().trim()

    def _scored(self, run: Run, traces: Mapping[int, Trace]) -> Iterator[tuple[int, Trace]]:
        # Without its reasoning, an answer would be scored in a context that the model never had.
        traces = {
            number: trace
            for number, trace in traces.items()
            if trace.word_lists != self._words.fingerprint and not trace.reasoning_stripped
        }
        if not traces or not (passes := self._passes_for(run)):
            return
        numbers = list(traces)
        jobs = [Replay(prompt_of(trace, run), trace.response, trace.scores) for trace in traces.values()]
        refusals: Counter[str] = Counter()
        for index, answer in passes.replay(jobs):
            if reason := refused(answer):
                refusals[reason] += 1
                continue
            number, scores = numbers[index], TokenScores.from_bytes(answer)
            source = "replayed" if traces[number].scores else "re-tokenized"
            trace = replace(
                traces[number], scores=scores, score_source=source, word_lists=self._words.fingerprint
            )
            if trace.cut_off is None and trace.budget:
                cut_off = seems_cut_off(trace.response, tokens=len(scores.ids), budget=trace.budget)
                trace = replace(trace, cut_off=cut_off)
            yield number, trace
        self._report(run, passes, refusals, "response(s) were not scored")

    def _hidden_states(self, run: Run, traces: Sequence[Trace], count: int | None) -> Tables:
        prompts = levelled_prompts(run, traces, count)
        if not prompts:
            self.notices.append(f"{run.name}: hidden states need a task with two levels or more.")
        if not prompts or not (passes := self._passes_for(run)):
            return empty_tables()
        refusals: Counter[str] = Counter()
        kept, lengths, shape = [], [], None
        # A large model's states take gigabytes, and are only ever read a layer at a time.
        with tempfile.TemporaryFile() as file:
            for index, answer in passes.hidden_states([levelled.prompt for levelled in prompts]):
                if reason := refused(answer):
                    refusals[reason] += 1
                    continue
                states, length = states_from_bytes(answer)
                file.write(states.tobytes())
                kept.append(prompts[index])
                lengths.append(length)
                shape = states.shape
            self._report(run, passes, refusals, "prompt(s) have no hidden states")
            if shape is None:
                return empty_tables()
            file.flush()
            stacked = np.memmap(file, np.float32, "r", shape=(len(kept), *shape))
            return analyze_states(run.name, stacked, [p.task for p in kept], [p.level for p in kept], lengths)

    def _passes_for(self, run: Run) -> ModelPasses | None:
        checkpoint = self._checkpoints[run.name]
        if checkpoint is None:
            return None
        if self._passes is None or self._passes.checkpoint != checkpoint:
            if self._passes:
                self._passes.unload()
            self._passes = ModelPasses(checkpoint, self._options, self._words)
        return self._passes

    def _report(self, run: Run, passes: ModelPasses, refusals: Counter[str], outcome: str) -> None:
        self.descriptions[run.name] = passes.describe()
        self.notices += [
            f"{run.name}: {count} {outcome}, as {why}." for why, count in sorted(refusals.items())
        ]


def _names(run: Run) -> list[str]:
    checkpoint = run.checkpoint
    return [run.name, *filter(None, (checkpoint.pretrained, checkpoint.peft) if checkpoint else ())]


def _located(run: Run, model_paths: Mapping[str, str]) -> Checkpoint | None:
    checkpoint = run.checkpoint
    if run.name in model_paths and run.name not in _names(run)[1:]:
        return Checkpoint(model_paths[run.name])
    if checkpoint is None:
        return None
    names = {field: getattr(checkpoint, field) for field in ("pretrained", "tokenizer", "peft")}
    return replace(checkpoint, **{field: model_paths[at] for field, at in names.items() if at in model_paths})


def _check_revisions(checkpoints: Iterable[Checkpoint | None]) -> None:
    """transformers ignores the revision of a folder, so every checkpoint would get the same weights."""
    revisions = defaultdict(set)
    for checkpoint in filter(None, checkpoints):
        revisions[checkpoint.peft or checkpoint.pretrained].add(checkpoint.revision)
    for location, wanted in revisions.items():
        if len(wanted) > 1 and Path(location).is_dir():
            raise AhaError(
                f"{location} cannot hold {len(wanted)} revisions. Give --model-path for each run's name."
            )
