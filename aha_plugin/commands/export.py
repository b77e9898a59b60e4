"""`aha-eval export`."""

import json
import re
import sys
from argparse import Namespace
from collections.abc import Iterator

from analyzer.atomic import write_atomically
from analyzer.errors import AhaError
from lm_eval_tasks import FAMILIES, LEVELS

_TASK = re.compile(rf"aha(?:_(?P<family>{'|'.join(FAMILIES)})(?:_n(?P<level>\d{{1,3}}))?)?")


def main(options: Namespace) -> None:
    names = [name for listed in options.tasks for name in listed.split(",")]
    wanted = dict.fromkeys(pair for name in names for pair in _levels(name))
    if options.output and options.output.exists():
        raise AhaError(f"{options.output} exists already. Remove it, or choose another file.")
    lines = []
    for family, level in wanted:
        try:
            docs = FAMILIES[family].generate(level, options.count, options.split, options.seed)
        except ValueError as error:
            raise AhaError(f"aha_{family}_n{level}: {error}") from error
        answer = FAMILIES[family].reference_answer
        lines += [json.dumps({"task": family} | doc | {"answer": answer(doc)}) + "\n" for doc in docs]
    if options.output is None:
        sys.stdout.writelines(lines)
        return
    try:
        write_atomically({options.output: "".join(lines).encode()})
    except OSError as error:
        raise AhaError(f"Cannot write {options.output}: {error.strerror}.") from error


def _levels(task: str) -> Iterator[tuple[str, int]]:
    named = _TASK.fullmatch(task)
    if named is None:
        raise AhaError(f"Unknown task {task}. Name one such as aha_kk_n5, aha_countdown or aha.")
    for family in [named["family"]] if named["family"] else FAMILIES:
        for level in [int(named["level"])] if named["level"] else LEVELS:
            yield family, level
