import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("GRAPHIUM_TEST_DATA")
    if not folder:
        pytest.skip("GRAPHIUM_TEST_DATA names no folder of outside data")
    return Path(folder).resolve(strict=True)
