"""Which rows answer the same question, and which only repeat a row of another file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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


def puzzles_of(entries: Iterable[Entry]) -> tuple[dict[Entry, str], set[str]]:
    """A name for each row's question, empty without an id or a prompt; and the tasks whose ids mislead.

    Ids match prompts that are worded for each model, and prompts match ids that count responses. If together
    they join two prompts of a run, as with shards that each count from 0, the prompts alone decide.
    """
    by_task = defaultdict(list)
    for entry in entries:
        by_task[entry.task].append(entry)
    puzzles: dict[Entry, str] = {}
    misleading = set()
    for task, rows in by_task.items():
        clues = _clues(rows)
        names = _connected(pair for pair in set(clues.values()) if all(pair))
        asked = {(entry.run, question) for entry, (question, _) in clues.items() if question in names}
        if len({(run, names[question]) for run, question in asked}) < len(asked):
            names = {}
            misleading.add(task)
        puzzles |= {
            entry: names.get(clue := question or ids, clue) for entry, (question, ids) in clues.items()
        }
    return puzzles, misleading


def _clues(entries: Sequence[Entry]) -> dict[Entry, tuple[str, str]]:
    """Each row's prompt, and all the ids that this prompt has in the row's run."""
    ids: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for entry in entries:
        ids[entry.run][entry.question].add(entry.id)
    together = {
        (run, question): digest(sorted(its_ids - {""})) if its_ids != {""} else ""
        for run, asked in ids.items()
        for question, its_ids in asked.items()
    }
    # A prompt that never changes is an instruction, and the question is elsewhere, such as in an image.
    return {
        entry: (entry.question, together[entry.run, entry.question])
        if entry.question and (len(ids[entry.run]) > 1 or not entry.id)
        else ("", entry.id and digest([entry.id]))
        for entry in entries
    }


def _connected(links: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each linked name, the least name that it is linked to, directly or not."""
    neighbours = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    least: dict[str, str] = {}
    for first in sorted(neighbours):
        waiting = [first]
        while waiting:
            if (name := waiting.pop()) not in least:
                least[name] = first
                waiting += neighbours[name]
    return least


@dataclass
class Overlap:
    repeated: set[Entry]  # another file has these very responses
    pooled: int  # further responses to another file's questions


def overlaps(files: Sequence[Sequence[Entry]], puzzles: Mapping[Entry, str]) -> list[Overlap]:
    """Two files that agree on every question they share hold the same work twice, as a graded copy does.

    If they differ on any, they are separate samples, and responses that came out equal all count.
    """
    found = [Overlap(set(), 0) for _ in files]
    responses: list[dict[tuple[str, str, str], set[str]]] = [defaultdict(set) for _ in files]
    holders: dict[tuple[str, str, str], list[int]] = defaultdict(list)
    for index in sorted(range(len(files)), key=lambda i: (-sum(e.graded for e in files[i]), -len(files[i]))):
        keys = {entry: (entry.run, entry.task, puzzles[entry]) for entry in files[index] if puzzles[entry]}
        own = responses[index]
        for entry, key in keys.items():
            own[key].add(entry.response)
        twice = set()
        for other in (responses[i] for i in set().union(*(holders[key] for key in own))):
            shared = own.keys() & other.keys()
            if all(own[key] <= other[key] or own[key] >= other[key] for key in shared):
                twice |= {(key, response) for key in shared for response in other[key]}
        repeated = {entry for entry, key in keys.items() if (key, entry.response) in twice}
        found[index] = Overlap(repeated, sum(bool(holders[key]) for key in keys.values()) - len(repeated))
        for key in own:
            holders[key].append(index)
    return found
