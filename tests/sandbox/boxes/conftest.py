import tempfile

import pytest

from tests.sandbox.boxes.model import serving


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch, project):
    """The temporary folder of this test's sandboxes, so that leftovers can be told."""
    folder = tmp_path_factory.mktemp("t", numbered=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    project.env["TMPDIR"] = str(folder)
    return folder


@pytest.fixture
def model():
    with serving() as server:
        yield server
