"""Which package may import what, and what must stay out of the quick paths."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODELS = {"torch", "transformers", "accelerate"}


def imported_by(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.split(".")[0] for name in names}


def loaded_by(script, folder):
    script += "\nimport sys; print(*sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, capture_output=True, text=True, check=True
    )
    return set(result.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("package", ["lm_eval_tasks", "analyzer"])
def test_imports_flow_one_way(package):
    forbidden = {"aha_plugin", "lm_eval"} | ({"analyzer"} if package == "lm_eval_tasks" else set())
    for path in (ROOT / package).rglob("*.py"):
        needs_model = path.parent == ROOT / "analyzer" / "model"
        assert not imported_by(path) & (forbidden if needs_model else forbidden | MODELS), path


def test_analyzing_loads_neither_torch_nor_the_harness(tmp_path):
    (tmp_path / "rows.jsonl").write_text('{"response": "Wait."}')
    loaded = loaded_by(
        "from aha_plugin.cli import main; main(['analyze', 'rows.jsonl', '-o', 'out'])", tmp_path
    )
    assert (tmp_path / "out" / "report.html").exists()
    assert not loaded & {*MODELS, "lm_eval"}


def test_the_command_line_starts_without_any_library(tmp_path):
    assert not loaded_by("import aha_plugin.cli", tmp_path) & {"numpy", "pandas", "rich", "lm_eval", *MODELS}
