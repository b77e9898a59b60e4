from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Real model outputs, which their licences keep out of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the folder of real model outputs")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """No test sees the user's saved work, or another test's."""
    monkeypatch.setenv("AHA_EVAL_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    """A small random chat model on disk."""
    from tests.tiny import save_tiny

    return save_tiny(tmp_path_factory.mktemp("models") / "tiny")
