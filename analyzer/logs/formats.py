"""The log formats. To add one, write a module that satisfies `Format` and list it here."""

from analyzer.logs import harness, plain
from analyzer.logs.log_file import Format

# In order of preference: a folder gives the files of the first format that it holds.
FORMATS: tuple[Format, ...] = (harness, plain)
