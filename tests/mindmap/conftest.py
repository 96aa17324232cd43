import pytest


@pytest.fixture
def board(lab):
    # Django is not set up yet when this file is read.
    from tests.mindmap.board import Board

    return Board(lab)
