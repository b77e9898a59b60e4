"""`aha-eval include-path`."""

from argparse import Namespace

from aha_plugin.hook import TASK_FOLDER


def main(_: Namespace) -> None:
    print(TASK_FOLDER)
