"""Judging Knights & Knaves answers."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from lm_eval_tasks.cues import CORRECTION, Announcements, Cue, is_counterexample, is_rejected, is_withdrawn
from lm_eval_tasks.grades import Candidate, Doc, Grade, grade_final_answer
from lm_eval_tasks.knights_knaves.passages import Assignment, Passage, merge, passages
from lm_eval_tasks.knights_knaves.wording import role
from lm_eval_tasks.thinking import THINK_TAGS, ThinkTags

_ONLY_CUES = re.compile(r"(?:[\W\d_]|final|answer)*+", re.IGNORECASE)
_CHECK = re.compile(r"\b(?:check|verif|expla|proof)[a-z ]{0,24}+\**+[:\r\n][\W\d]{0,12}+$", re.IGNORECASE)
_ROLE = re.compile("kn(?:ight|ave)", re.IGNORECASE)
_BARE_ROLES = re.compile(rf"(?:{_ROLE.pattern}\b(?:\\text|and\b|[\W\d])*+){{2,}}", re.IGNORECASE)


def grade(
    doc: Doc,
    response: str,
    *,
    thinking_open: bool = False,
    cut_off: bool = False,
    tags: ThinkTags = THINK_TAGS,
) -> Grade:
    """Judge the last answer after the response's thinking. Needs `names` and `solution`."""
    judge = partial(_judge, doc["names"], doc["solution"])
    return grade_final_answer(judge, response, thinking_open=thinking_open, cut_off=cut_off, tags=tags)


def candidates(doc: Doc, text: str) -> list[Candidate]:
    """Every passage that gives each person one role, whether it asserts them or tries them."""
    solution = dict(enumerate(doc["solution"]))
    return [
        Candidate(
            passage.start,
            passage.end,
            passage.roles == solution,
            frozenset(passage.roles.items()),
            not _is_asserted(passage, text),
        )
        for passage in passages(text, doc["names"])
        if _is_decided(passage.roles, len(solution))
    ]


def reference_answer(doc: Doc) -> str:
    """The stored solution, in the format that the question asks for."""
    lines = (f"{name}: {role(knight)}" for name, knight in zip(doc["names"], doc["solution"], strict=True))
    return "\n".join(("Answer:", *lines))


def is_doc(doc: object) -> bool:
    """Whether this has different `names`, and a `solution` with a bool for each."""
    if not isinstance(doc, Mapping):
        return False
    names, solution = doc.get("names"), doc.get("solution")
    return (
        isinstance(names, list | tuple)
        and isinstance(solution, list | tuple)
        and all(isinstance(name, str) and name.strip() for name in names)
        and all(isinstance(knight, bool) for knight in solution)
        and 0 < len(solution) == len(names) == len({name.lower() for name in names})
    )


def _judge(names: Sequence[str], solution: Sequence[bool], text: str) -> Grade:
    roles = _last_answer(names, text)
    if not roles:
        return Grade("missing", "no roles are given as the answer")
    if undecided := [names[person] for person, knight in sorted(roles.items()) if knight is None]:
        return Grade("invalid", f"both roles are given for {', '.join(undecided)}")
    if absent := [name for person, name in enumerate(names) if person not in roles]:
        return Grade("invalid", f"no role is given for {', '.join(absent)}")
    if mistaken := [name for person, name in enumerate(names) if roles[person] != solution[person]]:
        return Grade("wrong", f"the wrong role is given for {', '.join(mistaken)}")
    return Grade("correct", "every role is right")


def _last_answer(names: Sequence[str], text: str) -> Assignment:
    """Read the asserted passages in order, keeping the roles that stand at the end.

    An announced answer starts afresh. Once it is whole or its tag has closed it is sealed: the
    explanation after it changes nothing, unless it corrects itself or puts forward a whole new answer.
    """
    cues = Announcements(text)
    # One answer may be spread over several boxes.
    fresh_starts = [cue.end for cue in cues if cue.kind != "box"]
    roles: Assignment = {}
    announced = sealed = False
    position = answer_end = 0
    for passage in passages(text, names, fresh_starts):
        gap, position = (position, passage.start), passage.end
        kinds = cues.announce(*gap)
        if roles and not kinds and _is_unreadable(cues.between(*gap), text, passage.start, roles):
            roles, announced, sealed = {}, False, False
        goes_on = announced and roles.keys().isdisjoint(passage.roles) and _ONLY_CUES.fullmatch(text, *gap)
        sealed = sealed or (announced and cues.tag_closes(*gap))
        if is_correction := bool(CORRECTION.search(text, *gap)):
            announced = sealed = False
        is_whole = _is_decided(passage.roles, len(names))
        is_asserted = _is_asserted(passage, text)
        explains = sealed and not is_whole and (not is_asserted or passage.roles.items() <= roles.items())
        is_announced = bool(kinds) and not (explains and kinds == {"words"})
        if not is_asserted:
            if is_announced or (passage.roles == roles and passage.stance == "asserted"):
                roles, sealed = {}, False
            continue
        if is_announced:
            roles = roles | passage.roles if goes_on else passage.roles
            announced, sealed = True, len(roles) == len(names)
        elif sealed and passage.roles != roles and is_counterexample(text, passage.start, passage.end):
            continue
        elif sealed and is_whole and _CHECK.search(text, *gap):
            roles = merge(roles, passage.roles)
        elif is_correction or (is_whole and passage.set_off_by != "line"):
            roles = roles | passage.roles
        elif passage.set_off_by or not sealed:
            roles = merge(roles, passage.roles)
        else:
            continue
        answer_end = passage.end
    is_replaced = _is_unreadable(cues.between(position, len(text)), text, len(text), roles)
    return {} if is_replaced or is_withdrawn(text[answer_end:], announced) else roles


def _is_unreadable(cues: Sequence[Cue], text: str, end: int, roles: Assignment) -> bool:
    """Whether these cues, which no passage follows, announce something else than the roles so far."""
    if cues and (bare := _BARE_ROLES.search(text, cues[0].end, end)):
        listed = [word.lower() == "knight" for word in _ROLE.findall(bare[0])]
        return dict(enumerate(listed)) != roles
    return any(cue.kind in ("label", "tag") for cue in cues)


def _is_asserted(passage: Passage, text: str) -> bool:
    return passage.stance == "asserted" and not is_rejected(text, passage.end)


def _is_decided(roles: Assignment, n: int) -> bool:
    return len(roles) == n and None not in roles.values()
