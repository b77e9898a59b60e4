"""The phrases and tables in which a text gives people their roles."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lm_eval_tasks.knights_knaves import symbols as s

# Who has which role: True for a knight, False for a knave, None for both or either.
Roles = list[tuple[int, bool | None]]

_PERSON = f"[{s.PERSON}]"
_SINGULAR = f"[{s.KNIGHT}{s.KNAVE}]"
_PLURAL = f"[{s.KNIGHTS}{s.KNAVES}]"
_ROLES = s.KNIGHT + s.KNAVE + s.KNIGHTS + s.KNAVES
_ROLE = f"[{_ROLES}]"
_REMARK = f"(?:{s.OPEN}[^{s.PERSON}{_ROLES}{s.CLOSE}{s.LINE}]{{0,20}}+{s.CLOSE})?+"
_SEPARATOR = f"[{s.COMMA}{s.AND}{s.QUOTE}]{{1,3}}+"
_PEOPLE = f"{_PERSON}{_REMARK}(?:{_SEPARATOR}{_PERSON}{_REMARK})*+"
_LINKS = s.IS + s.NOT + s.MAY + s.WOULD + s.COLON + s.BAR + s.QUOTE + s.OPEN + s.ALL + s.BOTH + s.ONLY + s.SO

# "is not a knave", ": knight", "(knight)", "is a knight or a knave", "could be either".
_PREDICATE = (
    f"(?P<link>(?:{s.COMMA}(?={s.IS}|{s.SO}))?[{_LINKS}]{{0,6}}+(?:(?<={s.COLON}){s.LINE}{s.COLON}?(?={_SINGULAR}[{s.LINE}{s.STOP}]|{_SINGULAR}$))?)"
    f"(?:(?P<role>{s.EITHER}?{_ROLE})"
    f"(?P<second>{s.OPEN}?[{s.OR}{s.AND}]{s.MAY}?{s.IF}?{_ROLE}(?![{s.IS}{s.COLON}]{_PERSON})|[{s.COMMA}]?{_SINGULAR}(?![{s.IS}{s.COLON}{s.COMMA}]))?"
    f"|(?P<either>{s.EITHER}))"
)
# "(Ella, Max) = (knight, knave)", or a table with a row of names above one row of roles.
_BETWEEN_ITEMS = f"[{s.COMMA}{s.AND}{s.BAR}]{{1,2}}+"
_IN_ORDER = (
    f"(?P<names>{_PERSON}(?:{_BETWEEN_ITEMS}{_PERSON}){{1,15}}+)"
    f"[{s.IS}{s.COLON}{s.BAR}{s.LINE}{s.OPEN}{s.CLOSE}]++"
    f"(?P<in_order>{_SINGULAR}(?:{_BETWEEN_ITEMS}{_SINGULAR})++)(?!{s.BAR}{s.LINE}{s.BAR}{_SINGULAR})"
)
# "| Ella | her statement | knight |".
_WIDE_ROW = f"(?<={s.BAR})(?P<row>{_PERSON}){s.BAR}(?!{_ROLE}{s.BAR})[^{s.LINE}]{{1,60}}?{s.BAR}(?P<cell>{_SINGULAR})(?={s.BAR})"
# The subject is consumed even without a predicate, so that a long list of names is read only once.
_SUBJECT_FIRST = (
    f"(?P<subject>[{s.ONLY}{s.NEITHER}]?{_PEOPLE}|{s.ALL}?{s.OTHERS}{s.NUMBER}?|{s.IS}?[{s.ALL}{s.BOTH}]|{s.NOBODY})"
    f"(?:{_PREDICATE})?"
)
# "Knights: Ella, Max", with the names on one line or one to a line.
_LISTED = f"{_PERSON}(?![{s.IS}{s.NOT}{s.WORD}{s.SAYS}{s.MAY}{s.WOULD}]|[{s.COLON}{s.BAR}{s.OPEN}]{_SINGULAR}(?!{s.COLON})){_REMARK}"
_NEXT_LINE = f"{s.LINE}{{1,2}}+[{s.COLON}{s.NUMBER}{s.STOP}{s.CLOSE}]{{0,2}}+"
_ROLE_FIRST = (
    f"(?P<heading>{_ROLE}){_REMARK}(?=[{s.IS}{s.COLON}{s.BAR}{s.QUOTE}{s.LINE}])[{s.IS}{s.COLON}{s.BAR}{s.QUOTE}]{{0,4}}+"
    f"(?:{_NEXT_LINE})?(?P<members>{_LISTED}(?:(?:{_SEPARATOR}|{_NEXT_LINE}){_LISTED})*+|{s.ALL}?{s.OTHERS}|{s.ALL}(?!{s.WORD}))"
)
# A table whose columns are headed "Knight" and "Knave".
_COLUMNS = (
    f"(?<![^{s.LINE}])(?P<columns>{s.BAR}(?:{s.WORD}?{s.BAR})?{_ROLE}{s.BAR}{_ROLE}{s.BAR}"
    f"(?:{s.LINE}{s.BAR}[^{s.LINE}]*+)++)"
)
_PHRASE = re.compile("|".join((_COLUMNS, _IN_ORDER, _WIDE_ROW, _SUBJECT_FIRST, _ROLE_FIRST)))
_FIND_PEOPLE = re.compile(_PERSON).findall
_FIND_ROLES = re.compile(_ROLE).findall


class Phrase(NamedTuple):
    """Roles given by the symbols from `start` to `end`."""

    start: int
    end: int
    roles: Roles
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
            phrase = _given(found, found["members"], _is_knight(found["heading"]), n)
        elif found["row"]:
            phrase = _given(found, found["row"], _is_knight(found["cell"]), n)
        elif found["names"]:
            people, roles = _people(found["names"]), _FIND_ROLES(found["in_order"])
            known = map(_is_knight, roles) if len(roles) == len(people) else [None] * len(people)
            phrase = Phrase(*found.span(), list(zip(people, known, strict=True)))
        elif found["columns"]:
            phrase = Phrase(*found.span(), list(_columns(found["columns"])))
        if phrase and (phrase.roles or phrase.others is not None):
            yield phrase


def _subject_first(found: re.Match[str], n: int) -> Phrase | None:
    subject, link, role = found["subject"], found["link"], found["role"]
    people = _people(subject)
    if not people and (s.IS not in subject + link and s.COLON not in link):
        return None
    if (subject.endswith(s.BOTH) and n != 2) or (s.NOT in link and (s.BOTH in link or s.ALL in link)):
        return None
    if role and role[-1] in s.KNIGHTS + s.KNAVES and not link and people:
        return None
    if found["either"] or found["second"] or s.MAY in link or s.EITHER in role:
        return Phrase(*found.span(), [(person, None) for person in people[-1:]], None, s.WOULD in link)
    denied = (link.count(s.NOT) + (subject[0] in s.NEITHER + s.NOBODY)) % 2 == 1
    knight = _is_knight(role) != denied
    if len(people) > 1 and s.IS in link and role in s.KNIGHT + s.KNAVE and subject[0] != s.NEITHER:
        # In "unlike Ella, Max is a knight" the singular shows that the subject is Max alone.
        subject = chr(s.FIRST_PERSON + people[-1])
    phrase = _given(found, subject, knight, n)
    only = subject[0] == s.ONLY or s.ONLY in link
    return phrase._replace(others=not knight if only else phrase.others, counterfactual=s.WOULD in link)


def _given(found: re.Match[str], who: str, knight: bool, n: int) -> Phrase:
    if people := _people(who):
        return Phrase(*found.span(), [(person, knight) for person in people])
    if s.OTHERS in who:
        return Phrase(*found.span(), [], knight)
    return Phrase(*found.span(), [(person, knight) for person in range(n)])


def _columns(table: str) -> Iterator[tuple[int, bool]]:
    """A role for each name in a role's column, and for a row's name where that column is ticked."""
    header, *rows = (line.split(s.BAR) for line in table.split(s.LINE))
    for row in rows:
        for heading, cell in zip(header, row, strict=False):
            if _FIND_ROLES(heading):
                for person in _people(row[1] if cell == s.TICK else cell):
                    yield person, _is_knight(heading)


def _people(symbols: str) -> list[int]:
    return [ord(symbol) - s.FIRST_PERSON for symbol in _FIND_PEOPLE(symbols)]


def _is_knight(role: str) -> bool:
    return role in (s.KNIGHT, s.KNIGHTS)
