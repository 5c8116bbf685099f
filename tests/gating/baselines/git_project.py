"""A scratch project that is a git repository."""

import json
import os
import subprocess
import time

CASES = [{"id": f"c{n}", "input": f"word{n}", "expect": f"WORD{n}"} for n in range(6)]
GOOD = "def run(text):\n    return text.upper()\n"
BROKEN = "def run(text):\n    return text if text == 'word3' else text.upper()\n"
IDENTITY = ("-c", "user.name=Test", "-c", "user.email=test@example.com")


class Repo:
    def __init__(self, project, temporary):
        self.project, self.folder, self.temporary = project, project.folder, temporary
        self.write = project.write
        project.env["TMPDIR"] = str(temporary)
        self.git("init", "-q", "-b", "main")
        self.write(".gitignore", "__pycache__\n")
        self.write("agent.py", GOOD)
        self.suite()

    def git(self, *args):
        command = ["git", *IDENTITY, *args]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "change")
        return self.git("rev-parse", "HEAD")

    def suite(self, **keys):
        usual = {"agent": {"python": "agent:run"}, "cases": CASES, "gate": {"max_pass_drop": 0.4}}
        self.write("suite.yaml", usual | keys)

    def gate(self, *args):
        return self.shiphold("gate", "suite.yaml", "--against", "main", "--json", *args)

    def shiphold(self, *args):
        has_own_path = self.project.env.get("PYTHONPATH") != os.environ.get("PYTHONPATH")
        return (self.project.installed if has_own_path else self.project.shiphold)(*args)

    def shell_agent(self, script="tr a-z A-Z", **keys):
        """Quicker than a function, which gets an interpreter on each side."""
        self.write("agent.sh", script)
        self.suite(agent={"command": ["sh", "agent.sh"], "io": "text"}, **keys)

    def manifest(self, run):
        return json.loads((self.folder / run / "manifest.json").read_text())


def rates(ran):
    assert ran.stdout, ran.stderr
    return {name: side["pass_rate"]["value"] for name, side in ran.card["variants"].items()}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
