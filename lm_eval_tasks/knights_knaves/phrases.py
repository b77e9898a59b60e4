"""The phrases and tables in which a text gives people their roles."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lm_eval_tasks.knights_knaves import symbols as s

_PERSON = f"[{s.PERSON}]"
_SINGULAR = f"[{s.KNIGHT}{s.KNAVE}]"
_ROLES = s.KNIGHT + s.KNAVE + s.KNIGHTS + s.KNAVES
_ROLE = f"[{_ROLES}]"
_REMARK = f"(?:{s.OPEN}[^{s.PERSON}{_ROLES}{s.CLOSE}{s.LINE}]{{0,20}}+{s.CLOSE})?+"
_SEPARATOR = f"[{s.COMMA}{s.AND}{s.AMPERSAND}{s.QUOTE}]{{1,3}}+"

# "Ella is not a knave", "Ella: knight", "Ella (knight)", "Ella and Max are knights", "the rest are knaves".
_PEOPLE = f"[{s.ONLY}{s.NEITHER}]?{_PERSON}{_REMARK}(?:{_SEPARATOR}{_PERSON}{_REMARK})*+"
_GROUP = f"{s.ALL}?{s.OTHERS}{s.NUMBER}?|{s.IS}?[{s.ALL}{s.BOTH}]|[{s.NOBODY}{s.NEITHER}]"
_VERBS = s.IS + s.NOT + s.MAY + s.WOULD + s.ALL + s.BOTH + s.ONLY + s.SO + s.LABEL
_MARKS = s.COLON + s.BAR + s.AMPERSAND + s.QUOTE + s.OPEN
_PAUSE = (
    f"{s.COMMA}(?=[{s.IS}{s.SO}]|{_SINGULAR}(?![{s.WORD}{s.IS}{s.COLON}]))"
    f"|[{s.COMMA}{s.LINE}{s.QUOTE}]{{1,4}}+(?={s.LABEL})"
)
_ROLE_ON_NEXT_LINE = f"(?<={s.COLON}){s.LINE}{s.COLON}?(?={_SINGULAR}(?:[{s.LINE}{s.STOP}]|$))"
_LINK = f"(?:{_PAUSE})?[{_VERBS}{_MARKS}]{{0,6}}+(?:{_ROLE_ON_NEXT_LINE})?"
# "knight or knave" and "knight, knave", but not "a knight and the knave is Zoe".
_SECOND_ROLE = (
    f"{s.OPEN}?[{s.OR}{s.AND}]{s.MAY}?{s.IF}?{_ROLE}(?![{s.IS}{s.COLON}]{_PERSON})"
    f"|{s.COMMA}?{_SINGULAR}(?![{s.IS}{s.COLON}])"
)
_PREDICATE = f"(?P<link>{_LINK})(?:(?P<role>{_ROLE})(?P<more>(?:{_SECOND_ROLE})*+)|{s.EITHER}|{s.NEITHER})"
# The subject is consumed even without a predicate, so that a long list of names is read only once.
_SUBJECT_FIRST = f"(?P<subject>{_PEOPLE}|{_GROUP})(?:{_PREDICATE})?"

# "Knights: Ella, Max", with the names on one line or one to a line.
_OWN_CLAUSE = (
    f"[{s.IS}{s.NOT}{s.WORD}{s.SAYS}{s.MAY}{s.WOULD}]|[{s.COLON}{s.BAR}{s.OPEN}]{_SINGULAR}(?!{s.COLON})"
)
_MEMBER = f"{_PERSON}(?!{_OWN_CLAUSE}){_REMARK}"
_NEXT_ITEM = f"{s.LINE}{{1,2}}+[{s.COLON}{s.NUMBER}{s.STOP}{s.CLOSE}{s.QUOTE}]{{0,2}}+"
_MEMBERS = f"{_MEMBER}(?:(?:{_SEPARATOR}(?:{_NEXT_ITEM})?|{_NEXT_ITEM}){_MEMBER})*+"
_ROLE_FIRST = (
    f"(?P<only>{s.ONLY})?(?P<heading>{_ROLE}){_REMARK}"
    f"(?:[{s.IS}{s.COLON}{s.BAR}{s.QUOTE}]{{1,4}}+(?:{_NEXT_ITEM})?|{_NEXT_ITEM})"
    f"(?P<members>{_MEMBERS}|(?:{s.ALL}?{s.OTHERS}|{s.ALL})(?!{_OWN_CLAUSE}))"
)

# "(Ella, Max) = (knight, knave)", or a table with a row of names above a single row of roles.
_BETWEEN_ITEMS = f"[{s.COMMA}{s.AND}{s.BAR}]{{1,2}}+"
_IN_ORDER = (
    f"(?P<names>{_PERSON}(?:{_BETWEEN_ITEMS}{_PERSON}){{1,15}}+)"
    f"[{s.IS}{s.COLON}{s.BAR}{s.LINE}{s.OPEN}{s.CLOSE}]++"
    f"(?P<in_order>{_SINGULAR}(?:{_BETWEEN_ITEMS}{_SINGULAR})++)(?!{s.BAR}{s.LINE}{s.BAR}{_SINGULAR})"
)
# "| Ella | her statement | knight |".
_WIDE_ROW = (
    f"(?<={s.BAR})(?P<row>{_PERSON}){s.BAR}(?!{_ROLE}{s.BAR})[^{s.LINE}]{{1,60}}?"
    f"{s.BAR}(?P<cell>{_SINGULAR})(?={s.BAR})"
)
# A table whose columns are headed "Knight" and "Knave".
_COLUMNS = (
    f"(?<![^{s.LINE}])(?P<columns>{s.BAR}(?:{s.WORD}?{s.BAR})?{_ROLE}{s.BAR}{_ROLE}{s.BAR}"
    f"(?:{s.LINE}{s.BAR}[^{s.LINE}]*+)++)"
)

_PHRASE = re.compile("|".join((_COLUMNS, _WIDE_ROW, _IN_ORDER, _SUBJECT_FIRST, _ROLE_FIRST)))
_find_people = re.compile(_PERSON).findall
_find_roles = re.compile(_ROLE).findall


class Phrase(NamedTuple):
    """Roles given by the symbols from `start` to `end`: True for a knight, None for both or either."""

    start: int
    end: int
    roles: list[tuple[int, bool | None]]
    # The role of all who are not named, as in "the rest are knaves".
    others: bool | None = None
    counterfactual: bool = False


def phrases(symbols: str, n: int) -> Iterator[Phrase]:
    """Every phrase that gives a role to any of the n people, whether or not the text believes it."""
    for found in _PHRASE.finditer(symbols):
        phrase = None
        if found["link"] is not None:
            phrase = _subject_first(found, n)
        elif found["heading"]:
            phrase = _given(
                found, found["members"], _is_knight(found["heading"]), n, only=bool(found["only"])
            )
        elif found["row"]:
            phrase = _given(found, found["row"], _is_knight(found["cell"]), n)
        elif found["names"]:
            people, roles = _people(found["names"]), _find_roles(found["in_order"])
            known = map(_is_knight, roles) if len(roles) == len(people) else [None] * len(people)
            phrase = Phrase(*found.span(), list(zip(people, known, strict=True)))
        elif found["columns"]:
            phrase = Phrase(*found.span(), list(_columns(found["columns"])))
        if phrase and (phrase.roles or phrase.others is not None):
            yield phrase


def _subject_first(found: re.Match[str], n: int) -> Phrase | None:
    subject, link, role = found["subject"], found["link"], found["role"]
    people = _people(subject)
    if not people and s.IS not in subject + link and s.COLON not in link:
        return None  # "All knights tell the truth."
    if not people and subject[-1] in s.BOTH + s.NEITHER and n != 2:
        return None
    if s.NOT in link and (s.BOTH in link or s.ALL in link):
        return None
    # "Knave, liar" is one role said twice.
    more = found["more"]
    if role is None or s.MAY in link + more or len(set(map(_is_knight, _find_roles(role + more)))) > 1:
        return Phrase(*found.span(), [(person, None) for person in people[-1:]], None, s.WOULD in link)
    is_singular = role in s.KNIGHT + s.KNAVE
    if people and not link and not is_singular:
        return None
    denied = (link.count(s.NOT) + (subject[0] in s.NEITHER + s.NOBODY)) % 2 == 1
    only = subject[0] == s.ONLY or s.ONLY in link
    if len(people) > 1 and s.IS in link and is_singular and subject[0] != s.NEITHER:
        # In "unlike Ella, Max is a knight" the singular shows that the subject is Max alone.
        subject = _find_people(subject)[-1]
    phrase = _given(found, subject, _is_knight(role) != denied, n, only=only)
    return phrase._replace(counterfactual=True) if s.WOULD in link else phrase


def _given(found: re.Match[str], who: str, knight: bool, n: int, *, only: bool = False) -> Phrase:
    if people := _people(who):
        return Phrase(*found.span(), [(person, knight) for person in people], not knight if only else None)
    if s.OTHERS in who:
        return Phrase(*found.span(), [], knight)
    return Phrase(*found.span(), [(person, knight) for person in range(n)])


def _columns(table: str) -> Iterator[tuple[int, bool]]:
    """A role for each name in a role's column, and for a row's name where that column is ticked."""
    header, *rows = (line.split(s.BAR) for line in table.split(s.LINE))
    for row in rows:
        for heading, cell in zip(header, row, strict=False):
            if _find_roles(heading):
                for person in _people(row[1] if cell == s.TICK else cell):
                    yield person, _is_knight(heading)


def _people(symbols: str) -> list[int]:
    return [ord(symbol) - s.FIRST_PERSON for symbol in _find_people(symbols)]


def _is_knight(role: str) -> bool:
    return role in (s.KNIGHT, s.KNIGHTS)
