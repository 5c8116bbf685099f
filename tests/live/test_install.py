import shlex
import subprocess

import pytest

from tests.live.installing import ROOT, install

pytestmark = pytest.mark.live


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return install(tmp_path_factory.mktemp("bare"))


@pytest.fixture(autouse=True)
def _installed(project, programs):
    project.program = programs / "shiphold"


def test_the_wheel_holds_the_files_of_the_package_and_no_others(programs):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    source = subprocess.check_output(listing, cwd=ROOT / "src" / "shiphold", text=True).split()
    (package,) = programs.parent.glob("lib/*/site-packages/shiphold")
    files = (file for file in package.rglob("*") if file.is_file() and file.suffix != ".pyc")
    assert {str(file.relative_to(package)) for file in files} == set(source)


def test_the_starter_is_gated_and_reported_with_no_extra(project):
    assert project.shiphold("init", "my-evals").status == 0
    ran = project.shiphold("gate", "my-evals/suite.yaml", "--html", "report.html")
    assert (ran.status, "SHIP" in ran.stdout) == (0, True)
    assert "late-parcel" in (project.folder / "report.html").read_text(encoding="utf-8")


def test_the_command_that_a_missing_extra_names_mends_it(project):
    refused = project.shiphold("rollout", "keygen", "key.pem")
    assert refused.status == 2
    subprocess.run(shlex.split(refused.stderr.partition("Install it with: ")[2]), check=True)
    assert project.shiphold("rollout", "keygen", "key.pem").status == 0
