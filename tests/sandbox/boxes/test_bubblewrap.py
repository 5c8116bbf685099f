import pytest

from tests.sandbox.boxes.any_engine import AnyEngine


@pytest.fixture
def sandbox():
    return {"engine": "bubblewrap"}


class TestBubblewrap(AnyEngine):
    pass
