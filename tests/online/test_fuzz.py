"""Whatever is in a file or a request, the readers give a value or a clear refusal."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from shiphold.errors import InputError
from shiphold.online.rollout.control.yaml_edit import with_value
from shiphold.online.rollout.plan import load_rollout
from shiphold.online.shadow.encryption import Keys
from shiphold.online.shadow.pairs import read_pairs
from shiphold.online.shadow.replies import answers_of
from shiphold.online.shadow.steps import read_steps
from tests.online.rollout.control.stage import FILE
from tests.online.rollout.making import export, point
from tests.online.rollout.test_receiver import Served
from tests.online.shadow.pairs import WIRES, rows

ROUNDS = 100
ODD = [None, True, 0, -1, 1e308, 10**30, "", " ", "0", "nan", "{", "~x", "a\0", [], [[]], [3], {}]
ROLLOUT = FILE.format(url="http://127.0.0.1:1")


def mutants(value):
    """Copies with one part replaced by an odd value, or by another part."""
    dice, text = random.Random(0), json.dumps(value)
    for _ in range(ROUNDS):
        places = [*_places(copy := json.loads(text))]
        (holder, key), (other, own) = dice.choices(places, k=2)
        holder[key] = dice.choice([*ODD, *[json.loads(json.dumps(other[own]))] * 4])
        yield copy


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


@pytest.mark.parametrize("wire", WIRES)
def test_pairs(wire):
    read, file = 0, Path("pairs.jsonl")
    for row in mutants(rows(1, wire=wire)[1]):
        file.write_text(json.dumps(row))
        with suppress(InputError):
            (pair,) = read_pairs([file], Keys([]))
            read_steps([pair]), pair.prompt.turns(), answers_of(pair)
            read += 1
    assert 0 < read < ROUNDS


def test_rollout_files():
    read, file = 0, Path("rollout.yaml")
    for settings in mutants(yaml.safe_load(ROLLOUT)):
        file.write_text(json.dumps(settings))
        with suppress(InputError):
            read += bool(load_rollout(file).step)
    assert 0 < read < ROUNDS


def test_edits_of_damaged_yaml():
    dice, edited, text = random.Random(0), 0, b"# A note.\nstep: a  # here\nrings:\n- {name: b}\n"
    for _ in range(ROUNDS):
        at = dice.randrange(len(text))
        damaged = text[:at] + bytes([dice.choice(b"\n\t\r :-[{&*!|>'\"#%?\xff")]) + text[at:]
        with suppress(InputError):
            edited += b"next" in with_value(damaged, "step", "next")
    assert 0 < edited < ROUNDS


def test_otlp_requests():
    request = export([point(count="2", sum=1)], instrument="histogram", aggregationTemporality=1)
    (served := Served()).post(*mutants(request))
    answers = {told.partition(":")[0] for told in served.told}
    assert (served.statuses, answers) == ({200, 400}, {"Answered 400", "Refused points"})
