"""Changing how a model reflects, to see what reflection causes."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

# What budget forcing (arXiv 2501.19393) writes in place of the end of thinking.
FORCED_WORD = "Wait"

_WORD = re.compile(r"[^\W\d_]+")


class ForbiddenWords:
    """The tokens that would write one of some words, in any case (arXiv 2506.08343).

    A model that is denied the token "Wait" can still write "W" and "ait", so the token that would finish
    a word is forbidden too.
    """

    def __init__(self, tokenizer: Any, words: Iterable[str]) -> None:
        forbidden = {word.lower() for word in words if _WORD.fullmatch(word)}
        beginnings = defaultdict(set)
        for word in forbidden:
            for cut in range(1, len(word)):
                beginnings[word[cut:]].add(word[:cut])
        always, finishing = [], defaultdict(list)
        for token, text in enumerate(tokenizer.batch_decode([[token] for token in range(len(tokenizer))])):
            if forbidden.intersection(_WORD.findall(text.lower())):
                always.append(token)
            elif opening := _WORD.match(text.lower()):
                for beginning in beginnings.get(opening[0], ()):
                    finishing[beginning].append(token)
        self._longest = max(map(len, forbidden), default=0)
        self._always = torch.tensor(always, dtype=torch.long)
        self._after = {beginning: torch.tensor(always + tokens) for beginning, tokens in finishing.items()}

    def after(self, text: str) -> Tensor:
        """The token ids that may not follow this text."""
        tail = text[-self._longest - 1 :].lower()
        last_word = _WORD.findall(tail)[-1] if _WORD.match(tail[-1:]) else ""
        return self._after.get(last_word, self._always)
