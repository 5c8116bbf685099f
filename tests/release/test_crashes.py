"""Promotions that race, and promotions that are killed."""

import gc
import os
import signal
import sys
from functools import partial
from itertools import count
from multiprocessing import get_context

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
sqlalchemy = pytest.importorskip("sqlalchemy")
FORK = get_context("fork")


@pytest.fixture
def fork():
    """Starts a child that inherits no open connection to a database."""
    engines = set()

    def note(connection):
        engines.add(connection.engine)

    def start(target, *args):
        for engine in engines:
            engine.dispose()
        (child := FORK.Process(target=lambda: (gc.disable(), target(*args)))).start()
        return child

    sqlalchemy.event.listen(sqlalchemy.Engine, "engine_connect", note)
    yield start
    sqlalchemy.event.remove(sqlalchemy.Engine, "engine_connect", note)


def die_at(step, act):
    """Kill this process as it is about to finish its nth write, in a file or a database."""
    writes, fsync = count(), os.fsync

    def tick():
        if next(writes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    @sqlalchemy.event.listens_for(sqlalchemy.Engine, "commit")
    def _(connection):
        if connection.connection.in_transaction:
            tick()

    os.fsync = lambda file: (tick(), fsync(file))
    act()


def test_a_kill_at_any_write_leaves_alias_and_log_in_agreement(shop, fork):
    shop.policy({}, {"conditions": ["rmse < 5"]})
    shop.project.write("m.csv", "version,rmse\n" + "".join(f"v{n},2\n" for n in range(99)))
    shop.promote("v0", first=True, evidence=["m.csv"])
    had_moved = set()
    for step in count():
        names = [f"v{n}" for n in range(step + 2)]
        promote = partial(shop.promote, names[-1], evidence=["m.csv"])
        child = fork(die_at, step, promote)
        child.join()
        assert shop.releases.verify().flaws == ()
        if child.exitcode == 0:
            break
        assert child.exitcode == -signal.SIGKILL
        had_moved.add(promote().result == "unchanged")
        assert [each.name for each in shop.logged("promotion")] == names
    assert had_moved == {False, True}


def test_two_promotions_at_once_cannot_both_win_on_one_incumbent(shop, fork):
    shop.suite({"old": {}, "good": {"n": 1}, "other": {"n": 2}})
    shop.start().gate(["good", "other"])
    together = FORK.Barrier(2)

    def race(name):
        together.wait()
        sys.exit(shop.promote(name).exit_status())

    racers = [fork(race, name) for name in ("good", "other")]
    assert sorted(racer.join() or racer.exitcode for racer in racers) == [0, 4]
    assert [each.previous for each in shop.logged("promotion")] == [None, "v1"]
    assert shop.releases.verify().flaws == ()
