import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if not Path(os.environ.get("MEDAUG_DATA") or "/nonexistent").is_dir():
        pytest.skip("MEDAUG_DATA does not name the folder of real scans")
    return Path(os.environ["MEDAUG_DATA"])
