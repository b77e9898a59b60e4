"""A text as a string with one symbol for each word that matters, so that patterns can describe phrases."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, compress

KNIGHT, KNAVE, KNIGHTS, KNAVES = "K", "V", "k", "v"
IS, NOT, MAY, WOULD, FALSE, WRONG, THAT = "i", "x", "m", "u", "f", "g", "t"
AND, OR, THEN, EITHER, NEITHER, ONLY = "a", "o", "h", "e", "z", "y"
ALL, BOTH, OTHERS, NOBODY = "A", "B", "R", "Z"
IF, SUPPOSE, CASE, SAYS, STATEMENT, SO, BECAUSE = "I", "S", "E", "Y", "T", "C", "b"
COMMA, COLON, BAR, STOP, QUESTION, LINE, QUOTE, OPEN, CLOSE = "c", "d", "P", "s", "Q", "n", "q", "O", "L"
NUMBER, TICK, AMPERSAND, LABEL, JOINER, WORD = "0", "1", "2", "r", "j", "w"
# Person i is the i-th character of Unicode's private use area.
FIRST_PERSON = 0xE000
PERSON = "\ue000-\uf8ff"

_SKIPPED = ""
_NUMBER_WORDS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
_SYMBOLS = {
    word: symbol
    for symbol, words in {
        KNIGHT: "knight truth-teller truthteller",
        KNAVE: "knave liar",
        KNIGHTS: "knights truth-tellers knight(s)",
        KNAVES: "knaves liars knave(s)",
        IS: "is are be being was as remains",
        NOT: "not no isn't aren't cannot can't mustn't never",
        MAY: "may might could can possibly",
        WOULD: "would were wouldn't",
        FALSE: "false untrue lie",
        WRONG: "wrong incorrect impossible",
        THAT: "that",
        AND: "and /",
        OR: "or alternatively",
        EITHER: "either unknown undetermined indeterminate unclear",
        NEITHER: "neither",
        ONLY: "only",
        ALL: "all everyone everybody",
        BOTH: "both",
        OTHERS: "others rest else remaining other",
        NOBODY: "nobody none no-one",
        IF: "if iff unless when otherwise maybe perhaps implies doubt don't",
        SUPPOSE: "suppose supposing assume assuming assumed try",
        CASE: "case scenario possibility option",
        SAYS: "say says said saying claimed claiming claims states stated stating asserts tells told whether",
        STATEMENT: "statement claim assumption according about",
        SO: "so therefore thus hence conclusion conclude answer solution finally summary contradiction fails",
        THEN: "then",
        BECAUSE: "because since",
        COMMA: ", ; ， ； 、",
        COLON: ": ： = - – — → ⇒ ⟹ \\to \\rightarrow \\implies \\mapsto",
        BAR: "|",
        AMPERSAND: "&",
        LABEL: "role identity type status",
        STOP: ". ! 。",
        QUESTION: "?",
        LINE: "\\\\ \\n \\newline <br> <br/> </li> </tr> </p>",
        QUOTE: '" “ ”',
        OPEN: "( （",
        CLOSE: ") ）",
        NUMBER: _NUMBER_WORDS,
        TICK: "✓ ✔ ✅ ☑ yes",
        JOINER: "but while whereas however with meanwhile leaving making respectively",
        _SKIPPED: "a an the must has have to will should also too indeed actually definitely certainly "
        "clearly really truly necessarily probably likely still now each of them they "
        "islanders inhabitants people name who",
    }.items()
    for word in words.split()
} | {"\n": LINE, "nor": AND, "'s a": IS, "'s": WORD}

# Words that together mean something else than they do apart.
_IDIOMS = {
    "tells the truth": WORD,
    "tells truth": WORD,
    "tells lies": WORD,
    "try again": WORD,
    "in fact": _SKIPPED,
    "turns out": _SKIPPED,
    **{f", {word},": _SKIPPED for word in ("however", "therefore", "then")},
    **{
        f"{verdict} {condition}": SO
        for verdict in ("consistent", "works", "hold", "holds", "no contradiction")
        for condition in ("if", "when", "only if", "only when")
    },
}
_SYMBOLS |= _IDIOMS

_PIECES = (
    r"[Kk]n(?:ight|ave)\(s\)|[Tt]ruth-tellers?|[Nn]o[ -]one\b",
    *_IDIOMS,
    r"A (?=[Kk]n)",  # The article, not an initial.
    r"[^\W\d_]++(?:['’]t\b)?",
    r"['’]s(?: (?:role|identity|a)\b|\b)",
    r"\d++",
    r"\\n(?![a-z])",  # A line break inside a JSON string.
    r"\\[a-zA-Z]++(?:(?<=begin)\{[a-z*]++\}(?:\{[lcr|]++\})?|(?<=end)\{[a-z*]++\})?|\\.",
    r"</?[a-z]{1,8}/?>",
    r"[\s\S]",
)


class Symbols:
    """`string` has the symbols, and `span` leads from them back to the text."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        odd_names = [rf"(?i:{re.escape(name)})(?!\w)" for name in names if not name.isalpha()]
        pieces = re.findall(rf"[ \t]*+(?:{'|'.join((*odd_names, *_PIECES))}|$)", text)
        symbols = list(map(_Vocabulary(names).__getitem__, pieces))
        self.string = "".join(symbols)
        self._pieces = list(compress(pieces, symbols))
        self._ends = list(compress(accumulate(map(len, pieces)), symbols))

    def index(self, offset: int) -> int:
        """The first symbol that ends after a character offset."""
        return bisect_right(self._ends, offset)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The character offsets of symbols `start` to `end`."""
        return self._ends[start] - len(self._pieces[start].lstrip(" \t")), self._ends[end - 1]


class _Vocabulary(dict[str, str]):
    def __init__(self, names: Sequence[str]) -> None:
        people = {name: chr(FIRST_PERSON + person) for person, name in enumerate(names)}
        self._people = {name.lower(): symbol for name, symbol in people.items()}
        # Models often shorten a name to its first letter, if no other starts with it.
        uses = Counter(name[0] for name in names)
        self._initials = {
            name[0]: symbol for name, symbol in people.items() if uses[name[0]] == 1 and name[0] != "I"
        }
        # "All three" is everyone only when there are three.
        self._everyone = {str(len(names)), *_NUMBER_WORDS.split()[len(names) - 1 : len(names)]}

    def __missing__(self, piece: str) -> str:
        self[piece] = symbol = self._symbol(piece.lstrip(" \t"))
        return symbol

    def _symbol(self, piece: str) -> str:
        word = piece.lower().replace("’", "'").replace("no one", "nobody").rstrip(" ")
        if piece in self._initials:
            return self._initials[piece]
        if word in self._people and (len(piece) > 1 or piece.isupper()) and piece != "A ":
            return self._people[word]
        if word in self._everyone:
            return _SKIPPED
        if word in _SYMBOLS:
            return _SYMBOLS[word]
        if word.isdigit():
            return NUMBER
        return WORD if word[:1].isalpha() else _SKIPPED
