"""From logs to a study: read, measure, load models if asked, and compute the tables."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from analyzer.errors import AhaError
from analyzer.frames import model_frame, response_frame, sentence_frame, trace_frame
from analyzer.hidden_states import HiddenStates, from_study
from analyzer.logs import Logs, open_logs
from analyzer.logs.reading import PathLike
from analyzer.manifest import make_manifest
from analyzer.measurement import Measurement, measure
from analyzer.model.options import LoadOptions
from analyzer.model_names import resolve_pairs
from analyzer.outcome import graded
from analyzer.parallel import measure_all
from analyzer.stats.checkpoints import in_training_order
from analyzer.stats.tables import compute_tables
from analyzer.study import Study
from analyzer.text.word_lists import PAPER_LISTS, WordLists
from analyzer.trace import Trace
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags, with_tags


def analyze(
    paths: PathLike | Iterable[PathLike],
    *,
    pairs: Sequence[tuple[str, str]] = (),
    fields: Mapping[str, str] | None = None,
    word_lists: PathLike | None = None,
    think_tags: tuple[str, str] | None = None,
    hidden_states: PathLike | None = None,
    load_models: bool = False,
    latent_count: int | None = None,
    model_paths: Mapping[str, str] | None = None,
    device: str | None = None,
    dtype: str = "auto",
    device_map: str | None = None,
    trust_remote_code: bool = False,
) -> Study:
    """Analyze harness sample logs or plain JSON Lines. The options are those of `aha-eval analyze`.

    Without `load_models`, no model is loaded or downloaded, and token scores come from the logs alone.
    """
    if latent_count is not None and latent_count < 0:
        raise AhaError("--latent-count cannot be negative.")
    words = WordLists.from_file(os.fspath(word_lists)) if word_lists else PAPER_LISTS
    logs = open_logs(paths, fields=fields, tags=_with_own_tags(think_tags))
    runs, tags = list(logs.runs.values()), logs.tags
    models = in_training_order(model_frame(runs))
    named_pairs = resolve_pairs(pairs, runs)
    states = from_study(Path(hidden_states).expanduser(), runs) if hidden_states else HiddenStates()
    traces, measurements = _read_and_measure(logs, words, tags, keep_tokens=load_models)

    if load_models:
        from analyzer.model.stage import ModelStage

        options = LoadOptions(device, dtype, device_map, trust_remote_code)
        stage = ModelStage(runs, options, words, model_paths or {})
        for number, scored in stage.run(traces, latent_count, has_states=states.by_model):
            measurements[number] = measure(graded(scored, tags), words, tags)
        notices = stage.notices
        states = HiddenStates(states.by_model | stage.states, states.passes | stage.descriptions)
    else:
        notices = _other_word_lists(traces, words)

    notices = [*logs.notices, *notices, *_nothing_forced(logs, traces, measurements)]
    settings = {
        "load_models": load_models,
        "latent_count": latent_count,
        "hidden_states": hidden_states and os.fspath(hidden_states),
        "fields": dict(fields or {}),
        "pairs": [list(pair) for pair in pairs],
        "think_tags": [list(pair) for pair in tags],
    }
    manifest = make_manifest(logs, words, settings=settings, passes=states.passes, notices=notices)
    latent, projections = states.tables()
    frames = {"models": models, "traces": trace_frame(measurements), "responses": response_frame(traces)}
    frames |= {"sentences": sentence_frame(frames["traces"], measurements), "projections": projections}
    return Study(**frames, **compute_tables(**frames, pairs=named_pairs), latent=latent, manifest=manifest)


def _with_own_tags(own: tuple[str, str] | None) -> ThinkTags:
    try:
        return with_tags(*own) if own else THINK_TAGS
    except ValueError as error:
        raise AhaError(f"--think-tags: {error}.") from error


def _read_and_measure(
    logs: Logs, words: WordLists, tags: ThinkTags, *, keep_tokens: bool
) -> tuple[list[Trace], list[Measurement]]:
    """Token scores are several times the size of the text, so only those to be replayed are kept."""
    traces: list[Trace] = []

    def keeping() -> Iterator[Trace]:
        for trace in logs.traces():
            replay = keep_tokens and trace.word_lists != words.fingerprint
            traces.append(trace if replay else replace(trace, scores=None))
            yield trace

    measurements = list(measure_all(keeping(), words, tags))
    order = logs.order(traces)
    return [traces[index] for index in order], [measurements[index] for index in order]


def _other_word_lists(traces: Sequence[Trace], words: WordLists) -> list[str]:
    counts = Counter(trace.model for trace in traces if trace.word_lists not in (None, words.fingerprint))
    return [
        f"{model}: {count} response(s) were recorded with other word lists, so their RASM is empty. "
        "--load-models computes it."
        for model, count in counts.items()
    ]


def _nothing_forced(logs: Logs, traces: Sequence[Trace], measurements: Sequence[Measurement]) -> list[str]:
    pairs = zip(traces, measurements, strict=True)
    forced = {trace.model for trace, measurement in pairs if measurement.sentences["forced"].any()}
    return [
        f'{run.name}: no response closed its thinking within the budget, so "Wait" was never forced.'
        for run in logs.runs.values()
        if run.settings.get("force_wait") and run.name not in forced
    ]
