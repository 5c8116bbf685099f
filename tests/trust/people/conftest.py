import pytest

from tests.trust.people.clinic import Clinic


@pytest.fixture
def clinic(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return Clinic(project)
