import pytest

from shiphold.llm import pace
from tests.judges.bench import serving


@pytest.fixture(autouse=True)
def _own_cache_and_short_waits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pace, "FIRST_BACKOFF", 0.001)


@pytest.fixture
def server():
    with serving() as running:
        yield running
