import pytest


@pytest.fixture
def lab(lab):
    lab.use("vault")
    return lab
