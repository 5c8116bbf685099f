import subprocess
import sys

import click
import pytest

from shiphold.cli import cli
from tests.conftest import SHIPHOLD

IMPORTED = """
import sys
before = set(sys.modules)
from shiphold.cli import cli
cli(["--help"], standalone_mode=False)
print(*set(sys.modules) - before, file=sys.stderr)
"""


def contexts(command=cli, name="shiphold", parent=None):
    yield (context := click.Context(command, parent, name, terminal_width=78))
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from contexts(command.get_command(context, name), name, context)


def test_help_imports_only_click_and_the_commands():
    ran = subprocess.run([sys.executable, "-c", IMPORTED], capture_output=True, check=True)
    names = ran.stderr.decode().split()
    others = {name for name in names if name.split(".")[0] not in sys.stdlib_module_names}
    assert {name for name in others if not name.startswith(("click", "shiphold.cli"))} == {
        "shiphold",
        "shiphold.errors",
        "shiphold.version",
        "shiphold.wording",
    }
    assert {"asyncio", "json", "subprocess"}.isdisjoint(names)


def test_no_summary_is_cut_short_in_80_columns():
    groups = [each for each in contexts() if isinstance(each.command, click.Group)]
    lines = [line for group in groups for line in group.get_help().splitlines()]
    assert [line for line in lines if line.endswith("...") and "Usage" not in line] == []


def test_every_option_says_what_it_does_before_its_default():
    options = [(c.command_path, p) for c in contexts() for p in c.command.params]
    assert [
        (path, option.name)
        for path, option in options
        if isinstance(option, click.Option) and not (option.help or "").partition("[")[0]
    ] == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ga", "gate"), ("cases sc", "screen"), ("rollout analyze --si", "--since")],
)
def test_completion_offers_commands_and_options(shell, typed, offered, monkeypatch, capsys):
    words = typed.split()
    monkeypatch.setenv("_SHIPHOLD_COMPLETE", f"{shell}_complete")
    monkeypatch.setenv("COMP_WORDS", f"shiphold {typed}")
    monkeypatch.setenv("COMP_CWORD", words[-1] if shell == "fish" else str(len(words)))
    with pytest.raises(SystemExit):
        cli([], prog_name="shiphold")
    assert offered in capsys.readouterr().out.replace(",", " ").split()


def test_completion_works_in_a_real_bash(project):
    script = """
        eval "$(_SHIPHOLD_COMPLETE=bash_source shiphold)"
        COMP_WORDS=(shiphold judge cal) COMP_CWORD=2
        _shiphold_completion shiphold
        echo "${COMPREPLY[@]}"
    """
    project.env["PATH"] = f"{SHIPHOLD.parent}:{project.env['PATH']}"
    shown = subprocess.check_output(["bash", "-c", script], env=project.env)
    assert shown.split() == [b"calibrate"]
