"""Solves a Knights & Knaves question from its English alone. It shares no code with the generator."""

import re
from itertools import product

CLAIM = re.compile(r"(?:I am|(\w+) is) (not )?a (knight|knave)")

# Each sentence shape with its claims replaced by "#", its form, and its meaning.
SHAPES = {
    "#": ("plain", lambda a: a),
    "it is false that #": ("not", lambda a: not a),
    "it is not the case that #": ("not", lambda a: not a),
    "# and #": ("and", lambda a, b: a and b),
    "#, and also #": ("and", lambda a, b: a and b),
    "# or #": ("or", lambda a, b: a or b),
    "# or #, or both": ("or", lambda a, b: a or b),
    "if #, then #": ("implies", lambda a, b: b or not a),
    "if #, #": ("implies", lambda a, b: b or not a),
    "# if and only if #": ("iff", lambda a, b: a == b),
}


class Reading:
    """The people of a question, and for each a function that tells whether what they say is true."""

    def __init__(self, question):
        introduction, *lines = question.split("\n\n")[1].split("\n")
        self.names = re.split(", | and ", introduction.split(": ")[1].removesuffix("."))
        assert re.findall(r"\d+", introduction) == [str(len(self.names))]
        self.forms = []
        self.statements = dict(map(self._read, lines))
        assert sorted(self.statements) == sorted(self.names) and len(lines) == len(self.names)

    def _read(self, line):
        before, words, after = line.split('"')
        [speaker] = [word for word in re.findall(r"\w+", before + after) if word in self.names]
        found = CLAIM.findall(words)
        form, meaning = SHAPES[CLAIM.sub("#", words)[:-1].lower()]
        self.forms.append("not" if " not a " in words else form)
        claims = [(name or speaker, (role == "knight") != bool(denied)) for name, denied, role in found]
        return speaker, lambda is_knight: meaning(*[is_knight[name] == knight for name, knight in claims])

    def solutions(self):
        """Every assignment under which exactly the knights speak the truth."""
        found = []
        for roles in product([True, False], repeat=len(self.names)):
            is_knight = dict(zip(self.names, roles, strict=True))
            if all(says(is_knight) == is_knight[name] for name, says in self.statements.items()):
                found.append(list(roles))
        return found

    def truth_table(self, order):
        """What everyone's statement is worth under every assignment, with the people in this order."""
        rows = (dict(zip(order, roles, strict=True)) for roles in product([True, False], repeat=len(order)))
        return tuple(self.statements[name](is_knight) for is_knight in rows for name in order)
