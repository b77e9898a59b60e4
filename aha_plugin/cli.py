"""The `aha-eval` command line. It imports nothing heavy, so that `--help` is instant."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

from analyzer.errors import AhaError

INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        import_module(f"aha_plugin.commands.{options.command.replace('-', '_')}").main(options)
    except AhaError as error:
        # A message may quote a log, which must not be able to drive the terminal.
        message = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(error))
        print(f"aha-eval: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\naha-eval: interrupted. The same command continues from what was saved.", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="aha-eval", description="Measure reflection, uncertainty and collapse in reasoning models."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary[0].upper() + summary[1:] + ".")

    _add_run(command("run", "run models through the harness, then analyze them in full"))
    _add_analyze(command("analyze", "analyze logs that you already have"))

    show = command("show", "print one response of a study")
    show.add_argument("folder", type=Path, metavar="DIR")
    show.add_argument("trace", type=_at_least(0), metavar="NUMBER", help="its row in traces.csv, from 0")

    export = command("export", "write puzzles as JSON Lines, for training")
    export.add_argument("tasks", nargs="+", metavar="TASK", help="such as aha_kk_n5, aha_kk or aha_kk_n16")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    export.add_argument("--split", choices=("train", "test"), default="train", help="default: train")
    export.add_argument(
        "--count", type=_at_least(1), default=200, metavar="N", help="per level; default: 200"
    )
    export.add_argument("--seed", type=int, default=0, metavar="N", help="for a fresh set; default: 0")

    command("include-path", "print the folder for lm_eval's --include_path")
    return parser


def _add_run(run: argparse.ArgumentParser) -> None:
    add = run.add_argument
    add("models", nargs="*", metavar="MODEL", help="a hub name or a folder; NAME@REVISION for a revision")
    add("--paper", action="store_true", help="add the paper's eight models")
    add("--tasks", default="aha", metavar="T", help="harness tasks, comma-separated; default: all 16 of ours")
    add("--limit", type=_at_least(1), metavar="N", help="puzzles per task; default: all")
    add("--max-tokens", type=_at_least(1), metavar="N", help="per response; default: 8192 on our tasks")
    add("--repeats", type=_at_least(1), metavar="K", help="responses per puzzle of our tasks; default: 1")
    add("--thinking", choices=("on", "off", "both"), help="for a model that has two modes")
    add("--template", metavar="T", help="auto, model, deepseek, qwen, llama, plain, or a file")
    add("--forbid-reflection", action="store_true", help="also run with the reflection words forbidden")
    add("--force-wait", type=_at_least(1), metavar="N", help='also run with "Wait" forced up to N times')
    add("--seed", type=int, default=1234, metavar="N", help="of sampling; default: 1234")
    add("--puzzle-seed", type=int, metavar="N", help="for a fresh set of puzzles")
    add("--backend", default="aha", metavar="B", help="any of lm_eval's --model; default: aha")
    add("--model-args", default="", metavar="ARGS", help="further arguments of the back end, as in lm_eval")
    add("--gen-kwargs", default="", metavar="ARGS", help="generation settings, as in lm_eval")
    add("--batch-size", metavar="N", help="default: automatic on the aha back end")
    add("--dry-run", action="store_true", help="list the work, and load nothing")
    _add_shared(run)


def _add_analyze(analyze: argparse.ArgumentParser) -> None:
    add = analyze.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="sample logs, plain JSON Lines, or a folder")
    add("--load-models", action="store_true", help="compute the token scores and hidden states")
    add("--hidden-states", type=Path, metavar="DIR", help="take their results from this earlier study")
    _add_shared(analyze)


def _add_shared(command: argparse.ArgumentParser) -> None:
    command.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="for the results")
    add = command.add_argument_group("analysis").add_argument
    add("--pair", nargs=2, action="append", metavar=("NO_AHA", "AHA"), help="two models to compare")
    add("--field", type=_assignment, action="append", metavar="OURS=YOURS", help="such as level=difficulty")
    add("--word-lists", type=Path, metavar="FILE", help="JSON with the lists aha, reasoning or reflection")
    add("--think-tags", nargs=2, metavar=("OPEN", "CLOSE"), help="besides the common ones")
    add("--latent-count", type=_at_least(0), metavar="N", help="hidden-state prompts per level; default: 200")
    add = command.add_argument_group("loading models").add_argument
    add("--device", metavar="D", help="such as cuda:1, mps or cpu; default: the best one")
    add("--dtype", choices=("auto", "float32", "bfloat16", "float16"), default="auto", help="default: auto")
    add("--device-map", metavar="MAP", help="auto spreads a large model over several devices")
    add("--model-path", type=_assignment, action="append", metavar="NAME=LOCATION", help="where a model is")
    add("--trust-remote-code", action="store_true", help="run the code that comes with a model")


def _at_least(lowest: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) < lowest:
            raise argparse.ArgumentTypeError(f"expected a whole number of at least {lowest}, not {text!r}")
        return int(text)

    return whole_number


def _assignment(text: str) -> tuple[str, str]:
    # A model's name may hold "=", as in "m [temperature=0.0]".
    cut = text.find("=", text.rfind("]=") + 1)
    if cut < 1:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return text[:cut], text[cut + 1 :]
