"""The baseline is never the candidate under another name."""

import subprocess
import sys
import venv
import zipfile
from contextlib import ExitStack

import pytest

from shiphold.gating.baselines.checkout import Checkout
from shiphold.gating.baselines.images import hidden_by_image
from shiphold.records.manifest import GitBaseline
from shiphold.suite.load import load_suite
from shiphold.suite.variants import Given
from tests.gating.baselines.git_project import BROKEN, GOOD, rates

ONCE = ("--repeats", 1)
APART = {"main": 1, "working tree": pytest.approx(5 / 6)}
AS_TEXT = "import sys\nfrom pkg.logic import run\nprint(run(sys.stdin.read()))\n"
COMMAND = {"command": [sys.executable, "main.py"], "io": "text"}
FUNCTION = {"python": "pkg.logic:run"}
FIXTURE = "import agent, pytest\n@pytest.fixture\ndef shiphold_agent(): return agent.{}\n"
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["install", "--no-index", "--disable-pip-version-check", "--no-cache-dir"]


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


@pytest.mark.parametrize(
    ("agent", "folder", "file", "text"),
    [
        (COMMAND, "src", "README", ""),
        (FUNCTION, "code", "pyproject.toml", "[project]\nname = 'My.Bot'"),
        (FUNCTION, "code", "setup.cfg", "[metadata]\nname = my-bot"),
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


@pytest.mark.parametrize("agent", [FUNCTION, COMMAND])
def test_an_installed_copy_that_is_not_imported_does_no_harm(repo, packages, agent):
    break_package(repo, ".", agent=agent)
    install(packages, BROKEN)
    assert rates(repo.gate(*ONCE)) == APART


def test_a_library_is_not_taken_for_a_nested_package_of_its_name(repo, packages):
    break_package(repo, "examples", agent=COMMAND)
    install(packages, GOOD)
    assert rates(repo.gate(*ONCE)) == {"main": 1, "working tree": 1}


def test_a_baseline_may_install_its_commit_in_its_own_environment(repo):
    unpack = f"{sys.executable} -m zipfile -e {write_wheel(repo, GOOD, 1)} own/lib/*/site-packages"
    setup = ["sh", "-c", f"{sys.executable} -m venv --without-pip own && {unpack}"]
    repo.write("agent.py", "from pkg.logic import run")
    break_package(repo, "src", against={"setup": setup, "python": "own/bin/python"})
    repo.write("agent.py", BROKEN)
    assert rates(repo.gate(*ONCE)) == APART


def test_a_candidate_may_not_import_a_stale_copy_either(repo, tmp_path_factory):
    old, own = (tmp_path_factory.mktemp(name) for name in ("old", "own"))
    for environment in (old, own):
        venv.create(environment, symlinks=True)
        install(next(environment.glob("lib/*/site-packages")), GOOD)
    repo.project.env["PATH"] = f"{old}/bin:{repo.project.env['PATH']}"
    agent = {"command": ["python", "main.py"], "io": "text"}
    break_package(repo, "src", agent=agent, against={"python": f"{own}/bin/python"})
    assert f"the agent imported {old}" in repo.gate().stderr


def test_the_working_trees_path_in_a_script_leads_to_the_checkout(repo):
    repo.write("logic.sh", "tr a-z A-Z")
    repo.shell_agent(f"cd {repo.folder} && sh logic.sh")
    repo.write("route.js", f"get('{repo.folder}/login')")
    repo.commit()
    repo.write("logic.sh", "cat")
    ran = repo.gate(*ONCE)
    assert rates(ran) == {"main": 1, "working tree": 0}
    assert ran.card["gate_changes"][0].endswith("was redirected in agent.sh.")


def test_a_wrapper_on_the_path_that_leads_to_the_working_tree_is_refused(repo, tmp_path_factory):
    wrapper = tmp_path_factory.mktemp("bin") / "my-agent"
    wrapper.write_text(f"#!/bin/sh\nexec sh {repo.write('logic.sh', 'tr a-z A-Z')}\n")
    wrapper.chmod(0o755)
    repo.project.env["PATH"] += f":{wrapper.parent}"
    repo.suite(agent={"command": ["my-agent"], "io": "text"})
    repo.commit()
    repo.write("logic.sh", "cat")
    assert "my-agent has the working tree's path in it" in repo.gate().stderr


def in_image(command, image="mine:1"):
    return {"command": command.split(), "sandbox": {"image": image}}


@pytest.mark.parametrize(
    ("agent", "recipe", "said"),
    [
        (in_image("python /app/agent.py"), "", "names no file of the project"),
        (in_image("bot --in ."), "", "names no file of the project"),
        (in_image("python -m app.logic"), "", ""),
        (in_image("sh start.sh"), "COPY --chown=1 \\\n app /app", "builds app/logic.py into"),
        (in_image("sh start.sh"), 'add [".", "/app"]', "builds app/logic.py into"),
        (in_image("sh start.sh"), "COPY needs.txt /app\nCOPY --from=a . /", ""),
        (in_image("sh start.sh", "python@sha256:12ab"), "COPY . /app", ""),
        ({"command": ["sh", "start.sh"]}, "COPY . /app", "builds app/logic.py into"),
        ({"command": ["sh", "build.sh"]}, "COPY . /app", ""),
        ({"command": ["python", "tools.py"]}, "COPY . /app", ""),
    ],
)
def test_a_change_that_one_image_would_hide_is_found(repo, agent, recipe, said):
    repo.write("app/logic.py", GOOD)
    repo.write("start.sh", "docker run -i mine:1")
    repo.write("tools.py", "HELP = 'docker run starts a container'")
    repo.write("build.sh", "docker run -i $(docker build -q .)")
    (repo.folder / "Dockerfile").write_text(f"FROM python\n{recipe}\n")
    repo.suite(agent=agent)
    source = GitBaseline("main", repo.commit(), None, "")
    repo.write("app/logic.py", BROKEN)
    suite = load_suite(repo.folder / "suite.yaml")
    with ExitStack() as exits:
        found = hidden_by_image(Checkout(suite, source, Given(), False, exits), suite.variants)
    assert said in found if said else not found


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
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "shiphold.pytest_plugin",
        "evals/suite.yaml",
        "--shiphold-against=main",
    ]
    env = repo.project.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=repo.folder, env=env, capture_output=True, text=True)
    assert done.returncode == 1
    assert "evals/conftest.py" in done.stdout
    assert "Name `agent:` in the suite instead" in done.stdout


def test_a_syntax_error_outside_the_suites_folder_has_its_file_and_line(repo):
    repo.project.env["PYTHONPATH"] = str(repo.folder / "src")
    break_package(repo, "src", agent={"python": "pkg.logic:run"})
    repo.write("evals/suite.yaml", (repo.folder / "suite.yaml").read_text())
    repo.write("src/pkg/logic.py", GOOD + "def (\n")
    ran = repo.shiphold("gate", "evals/suite.yaml", "--against", "main")
    assert ran.status == 2
    assert "SyntaxError: invalid syntax (../src/pkg/logic.py:3)" in ran.stderr
