import pytest

from tests.llm.loopback import serving


@pytest.fixture
def server():
    with serving() as server:
        yield server
