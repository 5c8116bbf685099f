import pytest

from tests.live.llama import serving


@pytest.fixture(scope="session")
def port_135m(tmp_path_factory):
    with serving("135M", tmp_path_factory.mktemp("135M")) as port:
        yield port


@pytest.fixture(scope="session")
def port_360m(tmp_path_factory):
    with serving("360M", tmp_path_factory.mktemp("360M")) as port:
        yield port
