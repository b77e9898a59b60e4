"""`aha-eval analyze`."""

from argparse import Namespace

from rich.console import Console

from analyzer.folder import check_destination
from analyzer.model import processes
from analyzer.pipeline import analyze
from analyzer.report.terminal import print_summary
from analyzer.study import ALWAYS_WRITTEN


def main(options: Namespace) -> None:
    check_destination(options.output, ALWAYS_WRITTEN)
    study = analyze(
        options.paths,
        pairs=options.pair or (),
        fields=dict(options.field or ()),
        word_lists=options.word_lists,
        think_tags=options.think_tags,
        hidden_states=options.hidden_states,
        load_models=options.load_models,
        latent_count=options.latent_count,
        model_paths=dict(options.model_path or ()),
        device=options.device,
        dtype=options.dtype,
        device_map=options.device_map,
        trust_remote_code=options.trust_remote_code,
    )
    if processes.rank() == 0:
        report = study.save(options.output)
        print_summary(study, Console())
        print(f"Report: {report.absolute()}")
