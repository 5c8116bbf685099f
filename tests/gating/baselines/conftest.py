import pytest

from tests.gating.baselines.git_project import Repo
from tests.in_process import InProcess


@pytest.fixture
def repo(tmp_path, tmp_path_factory):
    return Repo(InProcess(tmp_path), tmp_path_factory.mktemp("temporary"))
