import pytest


@pytest.fixture
def shop(watched):
    return watched
