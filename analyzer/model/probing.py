"""Which prompts the hidden-state pass reads (§4.2)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analyzer.model.jobs import Prompt
from analyzer.trace import Run, Trace
from lm_eval_tasks import FAMILIES, PUZZLES_PER_LEVEL


@dataclass(frozen=True)
class LevelledPrompt:
    task: str
    level: int
    prompt: Prompt


def prompt_of(trace: Trace, run: Run) -> Prompt:
    return Prompt(trace.prompt, trace.messages, run.settings.get("thinking") if trace.messages else None)


def levelled_prompts(run: Run, traces: Sequence[Trace], count: int | None) -> list[LevelledPrompt]:
    """For our tasks the train split in the run's own template, and for others the logged prompts.

    A task with one level has no difficulty to find, and is left out.
    """
    by_level: dict[str, dict[int, list[Trace]]] = defaultdict(lambda: defaultdict(list))
    for trace in traces:
        if trace.level is not None:
            by_level[trace.task][trace.level].append(trace)
    return [
        LevelledPrompt(task, level, prompt)
        for task, levels in by_level.items()
        if len(levels) > 1
        for level in sorted(levels)
        for prompt in _prompts(run, levels[level], level, count)
    ]


def _prompts(run: Run, traces: list[Trace], level: int, count: int | None) -> Iterator[Prompt]:
    example = prompt_of(traces[0], run)
    question = (traces[0].doc or {}).get("question")
    texts = [example.text or "", *(message["content"] for message in example.messages or ())]
    if not isinstance(question, str) or not any(question in text for text in texts):
        distinct = {prompt.key: prompt for prompt in (prompt_of(trace, run) for trace in traces)}
        yield from list(distinct.values())[:count]
        return
    seed, logged = run.settings.get("puzzle_seed", 0), _after_rules(question)
    for doc in FAMILIES[traces[0].task].generate(level, count or PUZZLES_PER_LEVEL, "train", seed):
        puzzle = _after_rules(doc["question"])
        text = example.text and example.text.replace(logged, puzzle)
        messages = example.messages and [
            message | {"content": message["content"].replace(logged, puzzle)} for message in example.messages
        ]
        yield Prompt(text, messages, example.thinking)


def _after_rules(question: str) -> str:
    """Only this part is exchanged, so that a log keeps the wording of its own task version."""
    return question.split("\n\n", 1)[-1]
