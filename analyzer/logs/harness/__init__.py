"""Sample logs of lm-evaluation-harness, from version 0.4.3 on."""

from analyzer.logs.harness.runs import survey
from analyzer.logs.json_lines import Row
from analyzer.logs.log_file import Options

__all__ = ["NAME", "recognizes", "survey"]

NAME = "harness samples"


def recognizes(row: Row, options: Options) -> bool:
    return "doc_id" in row and "resps" in row
