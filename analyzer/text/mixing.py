"""Language mixing: letters of a script that the prompt does not use, or emoji (§3.3)."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

_LETTER = regex.compile(r"[[\p{L}\p{M}]--[\p{Script=Common}\p{Script=Inherited}]]", regex.V1)
# Unicode names begin with the script, apart from some letters of these.
_IRREGULAR_SCRIPTS = regex.compile(
    r"(?P<LATIN>\p{Latin})|(?P<GREEK>\p{Greek})|(?P<HAN>\p{Han})|(?P<HANGUL>\p{Hangul})"
    r"|(?P<KANA>[\p{Hiragana}\p{Katakana}])"
)

# Formulas in any language use these two scripts, so they count only where they form prose.
_PROSE = {
    "LATIN": regex.compile(r"(?<![\\\p{Latin}])\p{Latin}{2,}+(?:,? \p{Latin}{2,}+){2,}"),
    # Greek words of more than one syllable carry an accent; a product such as αβγ does not.
    "GREEK": regex.compile(r"(?<!\p{Greek})(?=\p{Greek}*?[άέήίόύώΆΈΉΊΌΎΏ])\p{Greek}{2,}+"),
}

# What a chat template or a formula adds to a prompt in any language.
_NOT_LANGUAGE = regex.compile(
    r"<[^<>\s]++>(?:system|user|assistant|model)?|\[/?[A-Z]++\]|(?:Cutting Knowledge|Today) Date:.*"
    r"|\\[a-zA-Z]++|\$[^$\n]++\$"
)
_LATIN_WORD = regex.compile(r"\p{Latin}{2,}+")

# Unicode calls these emoji, but they serve as verdicts, operators and bullets.
_SIGNS = "✅❌❎❓❔❗❕⭕🚫⛔➕➖➗🟰⭐⚪⚫⬛⬜◽◾🔴-🔽🟠-🟫"
_EMOJI = regex.compile(rf"[[\p{{Emoji_Presentation}}❤☺☹]--[{_SIGNS}]]", regex.V1)


@dataclass(frozen=True)
class Mixing:
    """Where the first foreign character is, and how many there are."""

    onset: int
    characters: int


def find_mixing(response: str, passages: Sequence[tuple[int, int]], prompt: str | None) -> Mixing | None:
    """Find foreign letters and emoji within the (start, end) passages of a response.

    A prompt that is unknown or has no letter counts as Latin. Emoji that the prompt holds are quotations.
    """
    prompt = prompt or ""
    native = _scripts_of(prompt)
    # `isascii` takes constant time, and most responses are.
    characters = set() if response.isascii() else set(response)
    foreign = {
        character
        for character in characters
        if _script(character) not in {None, *native, *_PROSE}
        or (_EMOJI.match(character) and character not in prompt)
    }
    present = {"LATIN", *map(_script, characters)}
    patterns = [prose for script, prose in _PROSE.items() if script in present and script not in native]
    if foreign:
        patterns.append(regex.compile(f"[{''.join(sorted(foreign))}]+", cache_pattern=False))
    runs = [run for pattern in patterns for span in passages for run in pattern.finditer(response, *span)]
    if not runs:
        return None
    return Mixing(
        onset=min(run.start() for run in runs),
        characters=sum(len(run[0]) - run[0].count(" ") - run[0].count(",") for run in runs),
    )


def _scripts_of(prompt: str) -> set[str]:
    scripts = {script for script in map(_script, set(prompt)) if script}
    if "GREEK" in scripts and not _PROSE["GREEK"].search(prompt):
        scripts.remove("GREEK")
    if "LATIN" in scripts and len(scripts) > 1 and not _uses_latin(prompt):
        scripts.remove("LATIN")
    if "KANA" in scripts:  # Japanese is written in both
        scripts.add("HAN")
    return scripts or {"LATIN"}


def _uses_latin(prompt: str) -> bool:
    """Whether it holds Latin prose or, like "Translate 你好", is mostly Latin words."""
    text = _NOT_LANGUAGE.sub("\n", prompt)
    others = sum(_script(character) not in (None, "LATIN") for character in text)
    return bool(_PROSE["LATIN"].search(text)) or sum(map(len, _LATIN_WORD.findall(text))) > others


@lru_cache(maxsize=1 << 14)
def _script(character: str) -> str | None:
    """The script of a letter; None for anything else, and for letters common to all, such as ℝ and µ."""
    if not _LETTER.match(character):
        return None
    if irregular := _IRREGULAR_SCRIPTS.match(character):
        return irregular.lastgroup
    return unicodedata.name(character, "UNNAMED").split()[0]
