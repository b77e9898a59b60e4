"""`aha-eval show`."""

from argparse import Namespace

from rich.console import Console

from analyzer.report.terminal import print_trace
from analyzer.study import load


def main(options: Namespace) -> None:
    print_trace(load(options.folder), options.trace, Console())
