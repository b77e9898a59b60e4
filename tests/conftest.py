from pathlib import Path

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """Real model outputs, which their licences keep out of this repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the folder of real model outputs")
    return SHARED_DATA
