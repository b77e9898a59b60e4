"""Keeps untrusted text (responses, openers, names) plain text in each format that shows it."""

import re

# C0 and C1 controls drive a terminal, direction overrides reorder what is around them, and lone
# surrogates cannot be encoded.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_TEXT = re.compile(f"[{_UNSAFE}]")
_UNSAFE_IN_LINE = re.compile(rf"[{_UNSAFE}\t\n]")

# A colon or a dot after "www" would make a link of an address.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|$&~#@]|:(?=\S)|(?<=www)\.")

_LATEX_SPELLINGS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # A row that starts with one of these would be read as an argument of the \\ before it.
    **{character: "{" + character + "}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # TeX would curl these.
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\texttt{\char34}",  # the default text font has no straight one
    "−": "$-$",
    "–": r"\textendash{}",
    "†": r"\dag{}",
}
_LATEX_LIGATURE = re.compile(r"([-,])(?=\1)")  # two in a row would become a dash or a low quote
_LATEX_ACCENTED = re.compile("[À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ]")  # what pdflatex sets without a package


def _spell_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def printable(text: str) -> str:
    r"""`text` with its control characters spelled out, as in `\x1b`. Line breaks and tabs stay."""
    return _UNSAFE_IN_TEXT.sub(_spell_out, text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    """Like `printable`, with line breaks and tabs spelled out too."""
    return _UNSAFE_IN_LINE.sub(_spell_out, text)


def code_point(character: str) -> str:
    """Stands for a character that a font lacks."""
    return f"[U+{ord(character):04X}]"


def markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(text))


def latex(text: str) -> str:
    settable = "".join(
        character
        if character.isascii() or character in _LATEX_SPELLINGS or _LATEX_ACCENTED.match(character)
        else code_point(character)
        for character in one_line(text)
    )
    return _LATEX_LIGATURE.sub(r"\1{}", settable.translate(str.maketrans(_LATEX_SPELLINGS)))
