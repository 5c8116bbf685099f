import pytest

from shiphold.llm import pace


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr(pace, "FIRST_BACKOFF", 0.002)
