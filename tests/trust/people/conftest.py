import pytest

from tests.in_process import project as project
from tests.trust.people.clinic import Clinic


@pytest.fixture
def clinic(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return Clinic(project)
