"""Time every feature beside its baseline, and print a Markdown table. Run it on an idle machine."""

import argparse
from importlib import import_module

from benchmarks.timing import Row

PARTS = ("puzzles", "text", "interfaces", "passes", "generation")


def _line(row: Row) -> str:
    baseline = ratio = ""
    if row.baseline is not None:
        baseline, ratio = f"{row.baseline:.3g} ({row.baseline_name})", f"{row.baseline / row.ours:.3g}x"
        if row.target:
            ratio += f" ({'meets' if row.baseline / row.ours >= row.target else 'misses'} {row.target:g}x)"
    return f"| {row.work} | {row.size} | {row.ours:.3g} | {baseline} | {ratio} | {row.note} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; default: all")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    print("| Work | Size | Ours, s | Baseline, s | Ratio | Notes |\n|" + " --- |" * 6)
    for part in parts:
        for row in import_module(f"benchmarks.{part}").measure():
            print(_line(row), flush=True)


if __name__ == "__main__":
    main()
