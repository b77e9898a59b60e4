"""From logs to a study: read, measure, load models if asked, and compute the tables."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from analyzer.errors import AhaError
from analyzer.frames import model_frame, response_frame, sentence_frame, trace_frame
from analyzer.logs import Logs, open_logs
from analyzer.logs.reading import PathLike
from analyzer.manifest import make_manifest
from analyzer.measurement import Measurement, measure
from analyzer.model.options import LoadOptions
from analyzer.parallel import measure_all
from analyzer.stats.latent import empty_tables
from analyzer.stats.tables import compute_tables
from analyzer.store import Store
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
    tags = logs.tags
    traces, measurements = _read_and_measure(logs, words, tags, keep_tokens=load_models)
    notices, passes, latent_parts = list(logs.notices), {}, [empty_tables()]

    if load_models:
        from analyzer.model.stage import ModelStage

        options = LoadOptions(device, dtype, device_map, trust_remote_code)
        stage = ModelStage(list(logs.runs.values()), options, words, model_paths or {})
        for run in logs.runs.values():
            own = {number: trace for number, trace in enumerate(traces) if trace.model == run.name}
            unscored = {n: t for n, t in own.items() if t.word_lists != words.fingerprint}
            # Without its reasoning, an answer would be scored in a context that the model never had.
            for number, scored in stage.scored(
                run, {n: t for n, t in unscored.items() if not t.reasoning_stripped}
            ):
                measurements[number] = measure(scored, words, tags)
                measurements[number].row["score_source"] = (
                    "replayed" if own[number].scores else "re-tokenized"
                )
            latent_parts.append(stage.hidden_states(run, list(own.values()), latent_count))
        notices, passes = notices + stage.notices, stage.descriptions
        Store().trim()
    else:
        notices += _other_word_lists(traces, words)

    notices += _nothing_forced(logs, traces, measurements)
    frames = {"models": model_frame(logs.runs.values()), "traces": trace_frame(measurements)}
    frames |= {
        "responses": response_frame(traces),
        "sentences": sentence_frame(frames["traces"], measurements),
    }
    for name, parts in zip(("latent", "projections"), zip(*latent_parts, strict=True), strict=True):
        frames[name] = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    settings: dict[str, object] = {
        "load_models": load_models,
        "latent_count": latent_count,
        "fields": dict(fields or {}),
    }
    settings |= {"pairs": [list(pair) for pair in pairs], "think_tags": [list(pair) for pair in tags]}
    manifest = make_manifest(logs, words, settings=settings, passes=passes, notices=notices)
    return Study(**frames, **compute_tables(**frames, pairs=pairs), manifest=manifest)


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
    for measurement in measurements:
        measurement.row["score_source"] = None if measurement.row["n_tokens"] is None else "recorded"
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
