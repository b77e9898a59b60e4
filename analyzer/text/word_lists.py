"""The words that count as anthropomorphic, as reasoning and as reflection."""

import hashlib
import json
from dataclasses import dataclass, fields, replace
from pathlib import Path

from analyzer.errors import AhaError


@dataclass(frozen=True)
class WordLists:
    """Openers to look for. Case matters, and an entry may be a phrase such as "But wait"."""

    aha: tuple[str, ...]
    reasoning: tuple[str, ...]
    reflection: tuple[str, ...]

    @property
    def fingerprint(self) -> str:
        """Equal for two sets of lists exactly when they give the same P_A and P_R."""
        scored = [sorted(set(self.aha)), sorted(set(self.reasoning))]
        return hashlib.sha256(json.dumps(scored).encode()).hexdigest()[:12]

    @staticmethod
    def from_file(path: str | Path) -> "WordLists":
        """Read a JSON object of lists. A list that it leaves out keeps its default."""
        try:
            given = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise AhaError(f"{path}: cannot read the word lists: {error.strerror}. Check the path.") from None
        except (ValueError, RecursionError) as error:
            raise AhaError(f"{path}: not valid JSON: {error}. {_EXPECTED}") from None
        if not isinstance(given, dict) or not given:
            raise AhaError(f"{path}: holds no word list. {_EXPECTED}")
        return replace(PAPER_LISTS, **{name: _checked(path, name, words) for name, words in given.items()})


_NAMES = [field.name for field in fields(WordLists)]
_EXPECTED = f'Write an object with any of the keys {", ".join(_NAMES)}, such as {{"aha": ["Wait", "Hmm"]}}.'


def _checked(path: str | Path, name: str, words: object) -> tuple[str, ...]:
    if name not in _NAMES:
        raise AhaError(f"{path}: unknown list {name!r}. {_EXPECTED}")
    if not isinstance(words, list) or not words:
        raise AhaError(f"{path}: {name!r} must be a list of one word or more. {_EXPECTED}")
    for word in words:
        # Such an entry would match no sentence, and pass for a word that the model never uses.
        if not isinstance(word, str) or not word[:1].isalpha() or word != word.strip():
            raise AhaError(
                f"{path}: {word!r} in {name!r} cannot open a sentence. "
                "Give a word or phrase that starts with a letter, with no space around it."
            )
    return tuple(dict.fromkeys(words))


# Table 2 of the paper without its duplicates. "Notice" is in both of its lists.
_AHA = """
    Aha I Hmm Oh Umm Well alright we Wait wait Alternatively Case Okay okay Perhaps Still We Let Alright Good
    Consider Adjust Attempt Notice Try Test Using Oops Break Looking Attempting Again Like Assume Maybe
"""
_REASONING = """
    This To Instead Therefore So As Because Since Thus However Calculate Notice Finally Multiply Divide Next
    Another First Second Third Final Simplifying Correct Incorrect Error combining Add Start Conclusion Fourth
    Calcul
"""
# Ours: the paper's list also holds words that instruct models use freely (Let, We, Case, Assume).
_REFLECTION = "Wait wait Hmm Alternatively Oh Oops Aha Umm Maybe Perhaps"

PAPER_LISTS = WordLists(
    aha=tuple(_AHA.split()),
    reasoning=tuple(_REASONING.split()),
    reflection=(*_REFLECTION.split(), "But wait"),
)
