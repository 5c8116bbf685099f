"""The baseline is never the candidate under another name."""

import subprocess
import sys
import zipfile

import pytest

from tests.gating.git_project import BROKEN, GOOD, Repo, rates

ONCE = ("--repeats", 1)
APART = {"main": 1, "working tree": pytest.approx(5 / 6)}
AS_TEXT = "import sys\nfrom pkg.logic import run\nprint(run(sys.stdin.read()))\n"
COMMAND = {"command": [sys.executable, "main.py"], "io": "text"}
AGENTS = pytest.mark.parametrize("agent", [{"python": "pkg.logic:run"}, COMMAND])
FIXTURE = "import agent, pytest\n@pytest.fixture\ndef shiphold_agent(): return agent.{}\n"
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["install", "--no-index", "--disable-pip-version-check", "--no-cache-dir"]


@pytest.fixture
def repo(project, tmp_path_factory):
    return Repo(project, tmp_path_factory.mktemp("temporary"))


@pytest.fixture
def packages(repo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment") / "site-packages"
    repo.project.env["PYTHONPATH"] = str(folder)
    return folder


def built(logic, version=1):
    info = f"my_bot-{version}.dist-info"
    files = {
        "pkg/__init__.py": "",
        "pkg/logic.py": logic,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: my-bot\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return files | {f"{info}/RECORD": "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])}


def install(folder, logic):
    for name, text in built(logic).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def break_package(repo, folder, **keys):
    repo.write(f"{folder}/pkg/__init__.py", "")
    repo.write(f"{folder}/pkg/logic.py", GOOD)
    repo.write("main.py", AS_TEXT)
    repo.suite(**keys)
    repo.commit()
    repo.write(f"{folder}/pkg/logic.py", BROKEN)


def write_wheel(repo, logic, version):
    with zipfile.ZipFile(repo.folder / f"my_bot-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in built(logic, version).items():
            wheel.writestr(name, text)
    return wheel.filename


def files_in(folder):
    return {file for file in folder.rglob("*") if "__pycache__" not in file.parts}


@AGENTS
@pytest.mark.parametrize(
    ("folder", "file", "text"),
    [
        ("src", "README", ""),
        ("code", "pyproject.toml", "[project]\nname = 'My.Bot'"),
        ("code", "setup.cfg", "[metadata]\nname = my-bot"),
    ],
)
def test_an_installed_copy_of_the_project_is_refused(repo, packages, agent, folder, file, text):
    repo.write(file, text)
    break_package(repo, folder, agent=agent)
    install(packages, BROKEN)
    ran = repo.gate()
    assert ran.status == 2
    assert "an installed copy of the project" in ran.stderr
    assert "pip install -e ." in ran.stderr


@AGENTS
def test_an_installed_copy_that_is_not_imported_does_no_harm(repo, packages, agent):
    break_package(repo, ".", agent=agent)
    install(packages, BROKEN)
    assert rates(repo.gate(*ONCE)) == APART


def test_a_library_is_not_taken_for_a_nested_package_of_its_name(repo, packages):
    break_package(repo, "examples", agent=COMMAND)
    install(packages, GOOD)
    assert repo.gate().status == 0


def test_a_baseline_may_install_its_commit_in_its_own_environment(repo):
    pip = " ".join([*PIP, "--python", "own/bin/python", *OFFLINE, write_wheel(repo, GOOD, 1)])
    setup = ["sh", "-c", f"{sys.executable} -m venv --without-pip own && {pip}"]
    repo.write("agent.py", "from pkg.logic import run")
    break_package(repo, "src", against={"setup": setup, "python": "own/bin/python"})
    repo.write("agent.py", BROKEN)
    assert rates(repo.gate(*ONCE)) == APART


@pytest.mark.parametrize(
    "agent", [COMMAND, {"python": "agent:run"}], ids=["command", "child of a function"]
)
def test_any_python_process_that_reads_the_working_tree_is_refused(repo, agent):
    repo.write("main.py", f"print(open({str(repo.write('prompt.txt', 'old'))!r}).read())")
    starter = "import subprocess, sys\ndef run(t): return subprocess.getoutput({!r})"
    repo.write("agent.py", starter.format(f"{sys.executable} main.py"))
    repo.suite(agent=agent)
    repo.commit()
    repo.write("prompt.txt", "new")
    ran = repo.gate()
    assert ran.status == 2
    assert "prompt.txt, which is outside its own copy" in ran.stderr


def test_setup_cannot_change_an_environment_outside_the_checkout(repo, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    subprocess.check_call([sys.executable, "-m", "venv", "--without-pip", environment])
    install(next(environment.glob("lib/*/site-packages")), GOOD)
    pip = [*PIP, "--python", f"{environment}/bin/python", *OFFLINE, write_wheel(repo, BROKEN, 2)]
    repo.commit()
    repo.suite(against={"setup": ["sh", "-c", " ".join(pip) + " || true"]})
    before = files_in(environment)
    ran = repo.gate()
    assert ran.status == 2
    assert "python -m venv" in ran.stderr
    assert files_in(environment) == before


@pytest.mark.parametrize("nearer", [FIXTURE.format("other"), ""], ids=["repointed", "removed"])
def test_a_changed_agent_fixture_is_refused(repo, nearer):
    repo.write("agent.py", GOOD + BROKEN.replace("run", "other"))
    repo.suite(agent=None)
    repo.write("evals/suite.yaml", (repo.folder / "suite.yaml").read_text())
    repo.write("conftest.py", FIXTURE.format("other"))
    repo.write("evals/conftest.py", FIXTURE.format("run"))
    repo.commit()
    repo.write("evals/conftest.py", nearer)
    command = [sys.executable, "-m", "pytest", "evals/suite.yaml", "--shiphold-against=main"]
    done = subprocess.run(command, cwd=repo.folder, capture_output=True, text=True)
    assert done.returncode == 1
    assert "evals/conftest.py" in done.stdout
    assert "Name `agent:` in the suite instead" in done.stdout


def test_a_syntax_error_outside_the_suites_folder_has_its_file_and_line(repo):
    repo.project.env["PYTHONPATH"] = str(repo.folder / "src")
    break_package(repo, "src", agent={"python": "pkg.logic:run"})
    repo.write("evals/suite.yaml", (repo.folder / "suite.yaml").read_text())
    repo.write("src/pkg/logic.py", GOOD + "def (\n")
    ran = repo.project.shiphold("gate", "evals/suite.yaml", "--against", "main")
    assert ran.status == 2
    assert "SyntaxError: invalid syntax (../src/pkg/logic.py:3)" in ran.stderr
