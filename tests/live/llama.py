"""Fetches llama.cpp and two small models into a cache, and serves them on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("SHIPHOLD_LIVE_CACHE") or ROOT / ".cache" / "live").resolve()
CONVERTER = ROOT.parent / "shared" / "tools" / "smollm_to_gguf.py"
CONVERTER_NEEDS = ("huggingface_hub", "gguf", "safetensors", "ml_dtypes")
MODEL_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")


def run(*argv):
    subprocess.run(argv, check=True)


def server_program():
    if found := shutil.which("llama-server"):
        return Path(found)
    program = CACHE / "llama" / "bin" / "llama-server"
    if not program.exists():
        if not shutil.which("micromamba"):
            pytest.skip("neither llama-server nor micromamba, which could install it, is on PATH")
        run("micromamba", "create", "-y", "-p", CACHE / "llama", "-c", "conda-forge", "llama.cpp")
    return program


def converter_tools():
    tools = CACHE / "hf" / "bin"
    if not (tools / "hf").exists():
        run(sys.executable, "-m", "venv", tools.parent)
        run(tools / "pip", "install", "--quiet", *CONVERTER_NEEDS)
    return tools


def model_file(size):
    model = CACHE / f"smollm2-{size}.gguf"
    if not model.exists():
        if not CONVERTER.exists():
            pytest.skip(f"{model} is missing, and so is {CONVERTER}, which makes it")
        tools, snapshot, partial = converter_tools(), CACHE / f"snap{size}", f"{model}.part"
        name = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
        for file in MODEL_FILES:  # several at once need a listing, which a mirror may lack
            run(tools / "hf", "download", name, file, "--local-dir", snapshot)
        run(tools / "python", CONVERTER, snapshot, partial)
        Path(partial).rename(model)
    return model


@contextmanager
def serving(size, home, *more):
    """Yields the port of a server that is ready to answer."""
    model, program, port = model_file(size), server_program(), free_port()
    options = f"--host 127.0.0.1 --port {port} -c 4096 -t 1 --jinja --offline --no-webui"
    argv, log = [program, "-m", model, *options.split(), *more], home / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(argv, env={"HOME": str(home)}, stdout=output, stderr=output) as server,
    ):
        try:
            wait_until_ready(server, port, log)
            yield port
        finally:
            server.kill()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until_ready(server, port, log):
    deadline = time.monotonic() + 120
    while not is_healthy(port):
        if server.poll() is not None or time.monotonic() > deadline:
            pytest.fail(f"llama-server did not start:\n{log.read_text()}")
        time.sleep(0.1)


def is_healthy(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
