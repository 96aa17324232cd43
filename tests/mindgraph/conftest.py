import pytest


@pytest.fixture
def mind(lab):
    # Django is not set up yet when this file is read.
    from tests.mindgraph.mind import Mind

    lab.use("mindgraph")
    return Mind(lab)
