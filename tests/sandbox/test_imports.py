import asyncio
import os
import py_compile
import sys
from importlib import import_module

import pytest

from shiphold.sandbox.workspace import Workspace


def write(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(source)
    return folder


def answer(folder, name="agent:run"):
    with Workspace(folder) as workspace:
        return asyncio.run(workspace.function(name)())


@pytest.fixture
def import_as_caller(monkeypatch):
    def load(folder, name):
        monkeypatch.syspath_prepend(folder)
        return import_module(name)

    yield load
    sys.modules.pop("agent", None)


@pytest.mark.parametrize("module", ["agent", "bots.agent", "bots.deep.agent"])
def test_two_folders_each_get_their_own_modules(tmp_path, module):
    for word in ("one", "two"):
        files = {
            module.replace(".", "/") + ".py": "def run():\n import words\n return words.WORD",
            "words.py": f"WORD = {word!r}",
        }
        assert answer(write(tmp_path / word, files), f"{module}:run") == word
    assert not {module, "bots", "bots.deep", "words"} & set(sys.modules)


def test_an_edit_of_the_same_size_and_time_is_seen_despite_bytecode(tmp_path):
    file = write(tmp_path, {"agent.py": "def run(): return 1"}) / "agent.py"
    py_compile.compile(file, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    before = file.stat()
    assert answer(tmp_path) == 1
    file.write_text("def run(): return 2")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert answer(tmp_path) == 2


def test_the_folder_and_the_interpreter_are_left_as_they_were(tmp_path):
    source = "import sys\nsys.path.append(__file__[:-14] + 'lib')\nfrom shared import run"
    write(tmp_path, {"suite/agent.py": source, "lib/shared.py": "def run(): return 1"})
    before = sys.path[:], sys.path_hooks[:]
    assert answer(tmp_path / "suite") == 1
    assert (sys.path, sys.path_hooks) == before
    assert not {"agent", "shared"} & set(sys.modules)
    assert not list((tmp_path / "suite").rglob("*.pyc"))


def test_a_module_the_caller_imported_from_the_same_file_is_used(tmp_path, import_as_caller):
    module = import_as_caller(write(tmp_path, {"agent.py": "def run(): return WORD"}), "agent")
    module.WORD = "set by the caller"
    assert answer(tmp_path) == "set by the caller"
    assert sys.modules["agent"] is module


def test_a_namesake_of_the_callers_is_set_aside_and_put_back(tmp_path, import_as_caller):
    theirs = import_as_caller(write(tmp_path / "a", {"agent.py": "def run(): return 1"}), "agent")
    assert answer(write(tmp_path / "b", {"agent.py": "def run(): return 2"})) == 2
    assert sys.modules["agent"] is theirs


def test_packages_installed_under_the_folder_are_not_the_suites_code(tmp_path, monkeypatch):
    files = {"agent.py": "import vendored, words\nrun = int", "words.py": "", "unused.py": ""}
    write(tmp_path, {**files, ".venv/site-packages/vendored.py": ""})
    monkeypatch.syspath_prepend(tmp_path / ".venv/site-packages")
    with Workspace(tmp_path) as workspace:
        workspace.function("agent:run")
        assert workspace.code_files() == [tmp_path / "agent.py", tmp_path / "words.py"]
    assert sys.modules.pop("vendored")


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("agnet:run", "", "there is no module `agnet`: looked for .*agnet.py"),
        ("agent.py:run", "def run(): ...", "Drop the `.py`, and write `agent`"),
        ("agent:run", "def runs(): ...", "`agent:run` does not exist. Did you mean `runs`"),
        ("agent:run", "run = 3", "not a function"),
        ("agent:run", "\ndef run(:", r"SyntaxError: .* \(agent.py:2\)"),
        ("agent:run", "raise SystemExit(4)", r"SystemExit: 4 \(agent.py:1\)"),
        (
            "agent:run",
            "\n\nimport nowhere",
            r"No module named 'nowhere' \(agent.py:3\).* install .*PACKAGE",
        ),
    ],
)
def test_a_function_that_cannot_be_had_is_refused_with_the_cause(workspace, name, source, message):
    write(workspace.folder, {"agent.py": source})
    with pytest.raises(ValueError, match=message):
        workspace.function(name)


def test_a_file_named_like_a_loaded_library_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Rename yours"):
        answer(write(tmp_path, {"asyncio.py": "def run(): ..."}), "asyncio:run")
