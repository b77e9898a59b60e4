"""The package as users install it, in an environment of its own that borrows only the dependencies."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FINDS_OUR_TASKS = "import lm_eval.tasks as t; print('aha' in t.TaskManager(include_defaults=False).all_tasks)"


def run(*command, cwd, **environment):
    result = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the sdist, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture
def environment(wheel, tmp_path):
    """Its Python, and its files before our package was installed."""
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, before = tmp_path / "env/bin/python", set((tmp_path / "env").rglob("*"))
    run(python, "-m", "pip", "install", "--no-deps", "--ignore-installed", wheel, cwd=tmp_path)
    return python, before


def test_the_harness_command_works_from_any_folder_and_uninstalling_leaves_nothing(
    environment, tiny_folder, tmp_path
):
    python, before = environment
    assert run(python, "-c", "import analyzer; print(analyzer.__file__)", cwd=tmp_path).startswith(
        str(tmp_path)
    )
    harness = [
        "-m",
        "lm_eval",
        "--model",
        "aha",
        "--model_args",
        f"pretrained={tiny_folder}",
        "--tasks",
        "aha_kk_n5",
    ]
    harness += ["--limit", "2", "--gen_kwargs", "max_gen_toks=20", "--log_samples", "--output_path", "logs"]
    assert "reflection_rate" in run(python, *harness, cwd=tmp_path)
    run(python.with_name("aha-eval"), "analyze", "logs", "-o", "out", cwd=tmp_path)
    assert (tmp_path / "out/report.html").exists()

    assert run(python, "-c", FINDS_OUR_TASKS, cwd=tmp_path, AHA_EVAL_NO_HOOK="1") == "False\n"
    folder = run(python.with_name("aha-eval"), "include-path", cwd=tmp_path).strip()
    assert (Path(folder) / "aha_kk_n5.yaml").exists()
    ours = (
        "import sys; print(*sorted(m for m in sys.modules if m.startswith(('aha', 'analyzer', 'lm_eval'))))"
    )
    assert run(python, "-c", ours, cwd=tmp_path) == "aha_plugin aha_plugin.hook\n"

    run(python, "-m", "pip", "uninstall", "--yes", "aha-eval", cwd=tmp_path)
    assert set((tmp_path / "env").rglob("*")) == before
