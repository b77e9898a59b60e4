"""`aha-eval run`: the harness for each model and setting, and then the full analysis."""

import sys
from argparse import Namespace

from aha_plugin.runner.evaluations import LOCAL_BACKENDS, plan_evaluations
from aha_plugin.runner.tasks import resolve_tasks
from aha_plugin.task.plan import DEFAULT_BUDGET
from analyzer.folder import check_destination
from analyzer.model import processes
from analyzer.study import ALWAYS_WRITTEN
from lm_eval_tasks import PUZZLES_PER_LEVEL, parse_task_name


def main(options: Namespace) -> None:
    check_destination(options.output, ALWAYS_WRITTEN)
    evaluations = plan_evaluations(options)
    tasks = resolve_tasks(options.tasks)
    if options.latent_count is None and options.limit:
        options.latent_count = min(options.limit, PUZZLES_PER_LEVEL)
    options.load_models = options.backend in LOCAL_BACKENDS or bool(options.model_path)
    if options.dry_run:
        _print_plan([evaluation.title for evaluation in evaluations], tasks.members, options)
        return

    from aha_plugin.commands import analyze
    from aha_plugin.runner.harness import evaluate

    options.paths, options.hidden_states = [], None
    for number, evaluation in enumerate(evaluations, start=1):
        if processes.rank() == 0:
            print(f"[{number}/{len(evaluations)}] {evaluation.title}", file=sys.stderr)
        options.paths += evaluate(evaluation, tasks, options)
    analyze.main(options)


def _print_plan(titles: list[str], tasks: list[str], options: Namespace) -> None:
    ours = sum(parse_task_name(task) is not None for task in tasks)
    puzzles = min(options.limit or PUZZLES_PER_LEVEL, PUZZLES_PER_LEVEL)
    responses = ours * puzzles * (options.repeats or 1)
    budget = options.max_tokens or DEFAULT_BUDGET
    print(f"Models ({len(titles)}), on the {options.backend} back end:", *titles, sep="\n  ")
    print(f"Tasks ({len(tasks)}): {', '.join(tasks)}")
    print(f"Responses to our tasks: {responses:,} a model and {responses * len(titles):,} in all")
    print(f"Budget: up to {budget:,} tokens a response, or what fits the model's window")
    if options.load_models:
        prompts = PUZZLES_PER_LEVEL if options.latent_count is None else options.latent_count
        print(f"Hidden states: {prompts:,} prompts a level")
    print(f"Output: {options.output}")
