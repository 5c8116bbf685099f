"""CPU time of `cases`, `judge` and `agreement` on N cases with a simulated label each.

python benchmarks/labels.py [N]
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

N = int(sys.argv[1]) if sys.argv[1:] else 100_000
CODE = """
def answer(text): return text
def judge(request):
    chance = 0.9 if "good" in request["state"]["output"] else 0.2
    return {"answers": {"q": chance}, "rationale": "simulated"}
"""
COMMANDS = [
    "run suite.json",
    "cases screen suite.json",
    "cases allocate suite.json",
    "cases coverage suite.json",
    "cases redundancy results.csv",
    "agreement suite.json --labels trials.csv",
    "agreement suite.json",
    "judge sample judged.json RUN --out sample.csv",
    "judge calibrate --labels table.csv",
    "judge calibrate judged.json --labels items.csv",
    "judge calibrate judged.json",
]


def text(n):
    return f"{'good' if n % 3 else 'bad'} answer {n}"


def case(n):
    about = {"category": f"kind{n % 20}", "covers": [f"topic{n % 50}"]}
    return {"id": f"c{n}", "input": text(n), "expect": f"good answer {n}", **about}


def write(folder):
    entries = [f"topic{n}" for n in range(60)]
    coverage = {"source": "Help centre", "read_on": "2026-01-01", "entries": entries}
    suite = {"agent": {"python": "code_:answer"}, "cases": "cases.jsonl", "repeats": 1}
    judged = {
        "judge": {"python": "code_:judge", "probabilistic": True},
        "checks": [{"judge": {"question": "Is it good?"}}],
    }
    tables = {
        "cases.jsonl": ("", lambda n: json.dumps(case(n))),
        "results.csv": ("variant,case,trial,passed", lambda n: f"a,c{n},0,1\nb,c{n},0,{n % 2}"),
        "trials.csv": ("case,label", lambda n: f"c{n},{n % 3 > 0}"),
        "items.csv": ("input,output,label", lambda n: f"{text(n)},{text(n)},{n % 3 > 0}"),
        "table.csv": ("item,labeller,label", lambda n: f"{n},human:a,{n % 2}\n{n},judge:j,.{n}"),
    }
    for name, (header, row) in tables.items():
        (folder / name).write_text("\n".join([header, *map(row, range(N))]).lstrip())
    (folder / "code_.py").write_text(CODE)
    (folder / "suite.json").write_text(json.dumps(suite | {"coverage": coverage}))
    (folder / "judged.json").write_text(json.dumps(suite | judged))


def cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command, folder):
    run = next(folder.glob(".shiphold/runs/*/"), "")
    argv = [Path(sys.executable).with_name("shiphold"), *command.replace("RUN", str(run)).split()]
    start = cpu()
    ran = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    if ran.returncode:
        sys.exit(f"{command}: {ran.stdout}{ran.stderr}")
    print(f"{cpu() - start:6.2f} s  {command}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch))
        for command in COMMANDS:
            timed(command, Path(scratch))
