"""Plain JSON Lines: a row a response."""

from analyzer.logs.plain.files import survey
from analyzer.logs.plain.rows import FIELDS, recognizes

__all__ = ["FIELDS", "NAME", "recognizes", "survey"]

NAME = "plain JSON Lines"
