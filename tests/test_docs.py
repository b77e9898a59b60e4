"""The manual's commands and examples run as printed, with a small model in place of MODEL."""

import re
import shlex
from pathlib import Path

import pytest

from aha_plugin.cli import main
from tests.harness import evaluate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(language):
    fenced = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in PAGES for block in fenced.findall(page.read_text(encoding="utf-8"))]


def test_commands_and_examples_run(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The figures have their own tests, and would take most of this one's time.
    monkeypatch.setattr("analyzer.report.files.render_files", lambda _: {})
    evaluate(
        "hf",
        {"pretrained": tiny_folder},
        ["aha_kk_n3", "aha_kk_n4"],
        logs="logs",
        gen_kwargs="max_gen_toks=30",
    )
    Path("mine.jsonl").write_text('{"output": "Wait."}')
    lines = [line for block in blocks("sh") for line in block.splitlines() if line.startswith("aha-eval ")]
    commands = [shlex.split(line.replace("MODEL", tiny_folder), comments=True)[1:] for line in lines]
    assert len(commands) > 5
    # The examples in Python read the study that the first of these writes.
    for command in reversed(commands):
        assert main(command) == 0, command
    for example in blocks("python"):
        exec(example, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
