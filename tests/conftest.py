from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    path = ROOT.parent / "shared"
    if not (path / "data").is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return path
