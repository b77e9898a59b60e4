"""Measuring many responses, on further cores where that pays."""

from collections.abc import Iterable, Iterator
from itertools import chain

from joblib import Parallel, cpu_count, delayed

from analyzer.measurement import Measurement, measure
from analyzer.text.word_lists import WordLists
from analyzer.trace import Trace
from lm_eval_tasks.thinking import ThinkTags

BATCH_CHARACTERS = 1_000_000
# Starting the workers takes about as long as measuring this many batches.
BATCHES_ALONE = 10
# One process reads the logs, and cannot feed more than this many.
MOST_WORKERS = 8


def measure_all(traces: Iterable[Trace], words: WordLists, tags: ThinkTags) -> Iterator[Measurement]:
    """In order, with only a few batches of traces in memory."""
    batches = _batches(traces)
    for number, batch in enumerate(batches):
        if number == BATCHES_ALONE:
            # joblib's workers do not import the caller's script, so it needs no __main__ guard.
            workers = Parallel(
                min(cpu_count(), MOST_WORKERS), return_as="generator", batch_size=1, max_nbytes=None
            )
            jobs = (delayed(_measure_batch)(rest, words, tags) for rest in chain([batch], batches))
            yield from chain.from_iterable(workers(jobs))
        else:
            yield from _measure_batch(batch, words, tags)


def _batches(traces: Iterable[Trace]) -> Iterator[list[Trace]]:
    batch: list[Trace] = []
    characters = 0
    for trace in traces:
        batch.append(trace)
        characters += len(trace.response)
        if characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _measure_batch(batch: list[Trace], words: WordLists, tags: ThinkTags) -> list[Measurement]:
    return [measure(trace, words, tags) for trace in batch]
