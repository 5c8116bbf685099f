"""Somebody who pastes a page's examples into a shell, in a scratch folder."""

import re
import signal
import subprocess
from pathlib import Path

from tests.docs import simulated_agent
from tests.in_process import InProcess, plain_words
from tests.vcs.simulated_runner import bare_environment, commit, git

_ADDRESS = re.compile(r"https?://[\w.:-]+")
_NUMBER = r"[<−+]?\d[\d,.]*"
_UNTIL_CTRL_C = "shiphold review "


class Reader(InProcess):
    def __init__(self, home, server):
        super().__init__(home / "project")
        self.folder.mkdir()
        self.env = bare_environment(home)
        self.server = server
        """It stands in for every address on the page, so that no request leaves the machine."""
        self.before = {}
        """What the reader does between commands, by the start of the command that comes next."""
        (home / ".gitconfig").write_text("[user]\nname = a\nemail = a@example.invalid\n")

    def paste(self, name, text):
        self.write(name, _ADDRESS.sub(self.server.url, text))

    def follow(self, step, *, in_shell=True):
        for start in [start for start in self.before if step.code.startswith(start)]:
            self.before.pop(start)()
        status, output = self._outcome(step, in_shell)
        told = f"{step.code}\n{output}"
        assert (status, "Traceback" in output) == (step.status, False), told
        printed = iter(" ".join(line.split()) for line in output.splitlines())
        for line in (line for line in step.shows if line.strip()):
            assert any(map(_pattern(line).fullmatch, printed)), f"no line {line!r} from {told}"

    def _outcome(self, step, in_shell):
        code = _ADDRESS.sub(self.server.url, step.code)
        serves = code.startswith(_UNTIL_CTRL_C)
        if not (in_shell or serves) and (words := plain_words(code)):
            ran = self.invoke(*words)
            return ran.exit_code, ran.output
        argv = [step.program, "-c", f"exec {code}" if serves else code]
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        with subprocess.Popen(argv, cwd=self.folder, env=self.env, text=True, **pipes) as process:
            try:
                start = _interrupt_once_listening(process) if serves else ""
                rest, _ = process.communicate(timeout=120)
            finally:
                process.kill()
        return process.returncode, start + rest

    def has_run(self, *args):
        ran = self.shiphold(*args)
        assert ran.status == 0, ran
        return ran

    def has_agent(self, folder="."):
        self.write(Path(folder, "agent.py"), Path(simulated_agent.__file__).read_text())

    def has_suite(self, name="suite.yaml", variants=("current", "candidate"), **keys):
        self.has_agent(Path(name).parent)
        suite = {
            "agent": {"python": "agent:run_agent"},
            "cases": simulated_agent.CASES,
            "variants": [{"name": variant, "model": variant} for variant in variants],
            "gate": {"max_pass_drop": 0.4},
        }
        self.write(name, {key: value for key, value in (suite | keys).items() if value})

    def has_repository(self):
        self.write(".gitignore", "__pycache__\n")
        git(self.folder, "init", "--quiet", "--initial-branch", "main")
        commit(self.folder)

    def changes_agent(self, folder="."):
        with (self.folder / folder / "agent.py").open("a") as file:
            file.write("# changed\n")


def _interrupt_once_listening(process):
    output = ""
    while "http://" not in output and (line := process.stdout.readline()):
        output += line
    process.send_signal(signal.SIGINT)
    return output


def _pattern(line):
    """A number stands for any number, and `...` for any text."""
    parts = re.split(f"(\\.\\.\\.|{_NUMBER})", " ".join(line.split()))
    wild = (".*" if part == "..." else _NUMBER for part in parts[1::2])
    return re.compile("".join(re.escape(text) + next(wild, "") for text in parts[::2]))
