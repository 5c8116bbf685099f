"""What every engine has to do. A subclass's module gives the `sandbox` and `scratch` fixtures."""

import random
import signal
from pathlib import Path

import psutil
import pytest

from tests.runner.scratch import attempts, eventually, run
from tests.sandbox.boxes.model import serving
from tests.sandbox.boxes.scratch import after, detail, ended, said, write_boxed

KEY = "sk-not-a-real-key-0123456789"
CLIENT = """\
import http.client, os, socket, sys

def post(path):
    link = http.client.HTTPConnection(os.environ["SHIPHOLD_ENDPOINT"].removeprefix("http://"))
    link.request("POST", path, b"{}", {"x-api-key": os.environ["MODEL_KEY"]})
    return link.getresponse()

slow = post("/slow")
print(slow.readline().decode().strip())
post("/heard").read()
print(slow.read().decode().strip())
for port in sys.argv[1:]:
    print("open" if socket.socket().connect_ex(("127.0.0.1", int(port))) == 0 else "closed")
"""


def sleepers(seconds):
    found = psutil.process_iter(["cmdline", "status"])
    return [each for each in found if each.info["cmdline"] == ["sleep", seconds]]


def long_sleep():
    """A length that no other test's process has."""
    return str(random.SystemRandom().randrange(10**8, 10**9))


@pytest.mark.usefixtures("scratch")
class AnyEngine:
    def leftovers(self, scratch, seconds):
        return [*sleepers(seconds), *scratch.iterdir()]

    def assert_nothing_is_left(self, scratch, seconds):
        assert not self.leftovers(scratch, seconds)
        assert str(scratch) not in Path("/proc/self/mounts").read_text()

    def test_the_agent_is_not_root_and_has_no_privileges(self, project, sandbox):
        script = (
            "id -u; id -un; grep -E 'CapEff|NoNewPrivs' /proc/self/status; echo hello >/dev/stderr"
        )
        user, *rest = said(project, script, sandbox).split()
        assert int(user) > 0
        assert rest == ["agent", "CapEff:", "0" * 16, "NoNewPrivs:", "1"]

    def test_it_has_only_the_variables_that_it_was_given(self, project, sandbox, monkeypatch):
        for name in ("OF_THE_HOST", "ftp_proxy"):
            monkeypatch.setenv(name, "on-the-host")
        monkeypatch.setenv("GIVEN", KEY)
        sandbox |= {"env": {"MODE": "it's\n$two"}, "secrets_env": ["GIVEN"]}
        output = said(project, "env; cat /proc/1/environ; ls -A ~; touch ~/file", sandbox)
        assert "on-the-host" not in output
        assert "MODE=it's\n$two\n" in output
        assert "GIVEN=[secret:GIVEN]" in output

    def test_it_sees_its_code_and_no_other_file(self, project, sandbox, tmp_path_factory):
        outside = tmp_path_factory.mktemp("outside") / "notes.txt"
        outside.write_text("outside")
        for name in (".env", "suite.trust/labels.jsonl", "prompts/system.txt"):
            project.write(name, "words")
        (project.folder / "link").symlink_to(outside)
        script = f"find . -type f | sort; cat {outside} link; touch new || echo read-only"
        lines = said(project, script, sandbox).splitlines()
        assert lines == ["./agent.sh", "./prompts/system.txt", "read-only"]

    def test_it_has_no_network(self, project, sandbox):
        with serving() as server:
            probe = f"socket.socket().connect_ex(('127.0.0.1', {server.server_port}))"
            assert said(project, f'python3 -c "import socket; print({probe})"', sandbox) == "111"

    def test_it_streams_from_its_endpoint_and_reaches_nothing_else(
        self, project, sandbox, monkeypatch
    ):
        monkeypatch.setenv("MODEL_KEY", KEY)
        project.write("client.py", CLIENT)
        with serving() as model, serving() as other:
            sandbox |= {"endpoint": {"url": f"{model.url}/v1", "api_key_env": "MODEL_KEY"}}
            script = f"python3 client.py {other.server_port} {model.server_port}; echo $MODEL_KEY"
            *lines, key = said(project, script, sandbox).splitlines()
        assert lines == ["data: one", "data: two", "closed", "closed"]
        assert key == "added-outside-the-sandbox"
        sent = [(path, headers["x-api-key"], body) for path, headers, body in model.requests]
        assert sent == [("/v1/slow", KEY, b"{}"), ("/v1/heard", KEY, b"{}")]
        assert not other.requests

    def test_too_much_memory_is_the_agents_failure(self, project, sandbox):
        script = "python3 -c \"import time; x = b'x' * 200_000_000; time.sleep(30); print('done')\""
        assert ended(project, script, sandbox | {"memory_mb": 64}) == ("crashed", None)
        assert "137" in detail(project)

    def test_processes_are_limited(self, project, sandbox):
        project.write(
            "forks.py",
            """\
            import os, time
            for started in range(60):
                try:
                    if not os.fork():
                        time.sleep(60)
                except BlockingIOError:
                    break
            print(started)
            """,
        )
        assert 5 < int(said(project, "python3 forks.py", sandbox | {"processes": 20})) < 20

    def test_what_it_leaves_running_ends_with_it(self, project, sandbox, scratch):
        seconds = long_sleep()
        assert said(project, f"setsid sleep {seconds} & sleep 0.1; echo done", sandbox) == "done"
        self.assert_nothing_is_left(scratch, seconds)

    def test_a_timeout_leaves_nothing(self, project, sandbox, scratch):
        seconds = long_sleep()
        script = f"trap '' TERM; mkdir -p ~/a/b; chmod 0 ~/a; setsid sleep {seconds} & wait"
        assert ended(project, script, sandbox, timeout=0.3) == ("timeout", None)
        self.assert_nothing_is_left(scratch, seconds)

    @pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
    def test_stopping_shiphold_leaves_nothing(self, project, sandbox, scratch, stop):
        seconds = long_sleep()
        write_boxed(project, f"setsid sleep {seconds} & wait", sandbox)
        process = project.start("run", "suite.yaml")
        eventually(lambda: sleepers(seconds))
        process.send_signal(stop)
        project.finish(process)
        if stop == signal.SIGKILL:  # the janitors outlive shiphold
            eventually(lambda: not self.leftovers(scratch, seconds))
        self.assert_nothing_is_left(scratch, seconds)

    def test_a_repository_case_is_set_up_worked_on_and_checked(self, project, sandbox, monkeypatch):
        monkeypatch.setenv("GIVEN", KEY)
        project.write("fix/repo/answer.txt", "wrong\n")
        project.write("fix/hidden/test.sh", 'grep right answer.txt && test -z "$GIVEN"')
        setup = 'test -z "$GIVEN"; echo built >tool'
        case = {"input": "Fix it", "repo": {"setup": setup, "check": "sh test.sh"}}
        project.write("fix/case.yaml", case)
        script = 'test -f tool -a ! -e test.sh -a -n "$GIVEN" && echo right >answer.txt'
        write_boxed(project, script, sandbox | {"secrets_env": ["GIVEN"]}, cases=["fix"])
        run(project)
        assert attempts(project)[0]["passed"], detail(project)
        assert after(project)["diff"].endswith("@@ -1 +1 @@\n-wrong\n+right\n")
