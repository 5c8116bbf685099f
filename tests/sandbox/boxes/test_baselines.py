"""A sandboxed Python agent whose project is installed in its environment."""

import shutil
import venv

import pytest

from shiphold.errors import InputError
from tests.runner.scratch import commit_all, gate
from tests.sandbox.boxes.scratch import write_boxed

pytestmark = pytest.mark.usefixtures("scratch")


@pytest.fixture
def packages(project):
    """Those of the environment of a project that was broken after its last commit."""
    environment = project.folder / ".venv"
    venv.create(environment, symlinks=True)
    project.write(".gitignore", ".venv\n")
    project.write("src/app/__init__.py", "print('done')")
    script = f"{environment}/bin/python -c 'import app'"
    write_boxed(project, script, {"mounts": [str(environment)]}, repeats=2)
    commit_all(project)
    project.write("src/app/__init__.py", "print('broken')")
    return next(environment.glob("lib/*/site-packages"))


def test_an_editable_install_gives_each_side_its_own_code(project, packages):
    (packages / "app.pth").write_text(str(project.folder / "src"))
    card = gate(project, against="HEAD")
    assert [variant.pass_rate.value for variant in card.variants.values()] == [1, 0]


def test_a_baseline_that_would_run_an_installed_copy_is_refused(project, packages):
    shutil.copytree(project.folder / "src/app", packages / "app")
    with pytest.raises(InputError, match="an installed copy of the project"):
        gate(project, against="HEAD")
