"""The word that opens a sentence (§3.1, A.2)."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from analyzer.text.sentences import NUMBERING

_BULLET = r"[-+–—](?=[\s*_])|[-=]{2,}+"  # a lone minus before a number is a sign
_LIST_NUMBER = rf"\(?(?:{NUMBERING})[.)][*_]*+(?=\s)|\d{{1,2}}(?:\.\d{{1,2}})++(?= \p{{Lu}}\p{{Ll}})"
_MARKDOWN = r"[*_#>|~]|`(?!`)|\[[ x]\]"
_ORNAMENT = r"[\p{So}•‣◦·→⇒…\uFE0F\u200B-\u200D\uFEFF]|\.{3}"
_QUOTE = r"""["'“”‘’«„「『]|[(\[（【](?=[*_"“]*+\p{L}{2})"""  # "(a + b)" is a formula
_TAG = r"</?[A-Za-z][\w-]*+ ?/?>|\\(?:textbf|textit|emph|(?:sub)*section\*?)\{|\\item\b"
_MARKUP = rf"(?:\s++|{_LIST_NUMBER}|{_BULLET}|{_MARKDOWN}|{_ORNAMENT}|{_QUOTE}|{_TAG})*+"

# Longer than any word, and short enough for a table cell.
MAX_WORD_LENGTH = 40
_LETTER_OR_DIGIT = r"[\p{L}\p{M}\p{Nd}]"
_VARIABLE = r"\p{L}(?:[_^(]| *+[=+*/<>≤≥≠×^](?!\*)| - )"
# An apostrophe ends the word, which cuts contractions. A hyphen does not: "Well-known" is not "Well".
_WORD = rf"(?!{_VARIABLE})\p{{L}}(?:{_LETTER_OR_DIGIT}|-(?=\p{{L}})){{0,{MAX_WORD_LENGTH - 1}}}+"
_OPENING = regex.compile(rf"({_MARKUP})({_WORD})?")


def find_opener(sentence: str) -> tuple[str, str | None]:
    """The white space, markup, bullets and list numbers that come first, and the word that follows them.

    There is no such word if a number, a formula or a code block comes next.

    >>> find_opener("1. **Let's** see.")
    ('1. **', 'Let')
    """
    opening = _OPENING.match(sentence)
    assert opening is not None  # every part is optional
    return opening.groups()


def opens_with(
    entries: tuple[str, ...], text: str, offsets: Sequence[int], openers: Sequence[str | None]
) -> list[bool]:
    """For each opener, at its offset in `text`: does it begin one of the words or phrases?"""
    words, phrase_openers, phrases = _lookup(entries)
    return [
        opener in words or (opener in phrase_openers and phrases.match(text, offset) is not None)
        for offset, opener in zip(offsets, openers, strict=True)
    ]


@lru_cache
def _lookup(entries: tuple[str, ...]) -> tuple[set[str], set[str], regex.Pattern]:
    first_words = {entry: word for entry in entries if (word := find_opener(entry)[1])}
    phrases = {entry: word for entry, word in first_words.items() if word != entry}
    pattern = regex.compile(rf"\L<phrases>(?!{_LETTER_OR_DIGIT})", phrases=list(phrases))
    return set(entries), set(phrases.values()), pattern
