"""Which rows answer the same question, and which only repeat a row of another file."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from analyzer.logs.values import digest


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A row, as far as matching goes. Texts are digests, and empty where the row lacks them."""

    run: str
    task: str
    id: str
    question: str
    response: str
    graded: bool


def puzzles_of(entries: Iterable[Entry]) -> dict[Entry, str]:
    """A name for each row's question; empty if it has neither an id nor a prompt."""
    by_task = defaultdict(list)
    for entry in entries:
        by_task[entry.task].append(entry)
    return {entry: puzzle for rows in by_task.values() for entry, puzzle in _puzzles_in_task(rows).items()}


def _puzzles_in_task(entries: Sequence[Entry]) -> dict[Entry, str]:
    """Ids match prompts that are worded for each model, and prompts match ids that count responses.

    So a question goes by all the ids that its prompt has. If that would make one question of two prompts of a
    run, as with shards that each count from 0, the ids mean nothing and the prompts decide.
    """
    asked = defaultdict(set)
    for entry in entries:
        asked[entry.run].add(entry.question)
    # A prompt that never changes is an instruction, and the question is elsewhere, such as in an image.
    questions = {e: "" if e.id and len(asked[e.run]) == 1 else e.question for e in entries}
    ids = defaultdict(set)
    for entry, question in questions.items():
        if question and entry.id:
            ids[question].add(entry.id)
    names = {question: digest(sorted(its_ids)) for question, its_ids in ids.items()}
    if any(len({names[q] for q in own & names.keys()}) < len(own & names.keys()) for own in asked.values()):
        names = {}
    return {
        e: names.get(question, question) or (e.id and digest([e.id])) for e, question in questions.items()
    }


@dataclass
class Overlap:
    repeated: set[Entry]  # another file has these very responses
    pooled: int  # further responses to another file's questions


def overlaps(files: Sequence[Sequence[Entry]]) -> list[Overlap]:
    """Two files that agree on every question they share hold the same work twice, as a graded copy does.

    If they differ on any, they are separate samples, and responses that came out equal all count.
    """
    found = [Overlap(set(), 0) for _ in files]
    kept: list[dict[tuple[str, ...], set[str]]] = []
    for index in sorted(range(len(files)), key=lambda i: (-sum(e.graded for e in files[i]), -len(files[i]))):
        responses = defaultdict(set)
        for entry in files[index]:
            if entry.id or entry.question:
                responses[_key(entry)].add(entry.response)
        twice, again = set(), set()
        for other in kept:
            shared = responses.keys() & other.keys()
            again |= shared
            if all(responses[key] <= other[key] or responses[key] >= other[key] for key in shared):
                twice |= {(key, response) for key in shared for response in other[key]}
        repeated = {entry for entry in files[index] if (_key(entry), entry.response) in twice}
        found[index] = Overlap(repeated, sum(_key(entry) in again for entry in files[index]) - len(repeated))
        kept.append(responses)
    return found


def _key(entry: Entry) -> tuple[str, ...]:
    return entry.run, entry.task, entry.id, entry.question
