"""Language mixing (§3.3)."""

from dataclasses import dataclass

import regex


@dataclass(frozen=True)
class Mixing:
    onset: int  # the offset of the first foreign character
    characters: int


_FOREIGN = regex.compile(r"[\p{L}--[\p{Latin}\p{Greek}\p{Common}]]", regex.V1)


def find_mixing(response: str, prompt: str | None) -> Mixing | None:
    found = [match.start() for match in _FOREIGN.finditer(response)]
    return Mixing(found[0], len(found)) if found else None
