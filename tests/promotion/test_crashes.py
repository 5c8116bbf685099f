"""Promotions that race, and promotions that are killed."""

import os
import shutil
import signal
import sys
from itertools import count
from multiprocessing import get_context

import pytest

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = get_context("fork")


def enter_copy(shop, tmp_path_factory):
    """A child must not inherit an open connection to its database."""
    os.chdir(shutil.copytree(shop.project.folder, tmp_path_factory.mktemp("shop") / "copy"))


def die_at(step):
    """Kill this process as it is about to finish its nth write, in a file or a database."""
    from sqlalchemy import Engine, event

    writes, fsync = count(), os.fsync

    def tick():
        if next(writes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    @event.listens_for(Engine, "before_cursor_execute")
    def _(connection, cursor, statement, *rest):
        if statement.startswith(("INSERT", "UPDATE")):
            tick()

    os.fsync = lambda file: (tick(), fsync(file))


def test_a_kill_at_any_write_leaves_alias_and_log_in_agreement(shop, tmp_path_factory):
    shop.policy({}, {"conditions": ["rmse < 5"]})
    shop.project.write("m.csv", "version,rmse\na,2\nb,1\n")
    shop.promote("a", first=True, evidence=["m.csv"])
    seen = set()
    for step in count():
        enter_copy(shop, tmp_path_factory)
        child = FORK.Process(
            target=lambda at=step: (die_at(at), shop.promote("b", evidence=["m.csv"]))
        )
        child.start()
        child.join()
        state = shop.production, tuple(each.name for each in shop.logged("promotion"))
        assert shop.releases.verify().flaws == ()
        if child.exitcode == 0:
            break
        assert child.exitcode == -signal.SIGKILL
        seen.add(state)
        shop.promote("b", evidence=["m.csv"])
        assert (shop.production, len(shop.logged("promotion"))) == ("b", 2)
    assert seen == {("a", ("a",)), ("b", ("a", "b"))}


def test_two_promotions_at_once_cannot_both_win_on_one_incumbent(shop, tmp_path_factory):
    shop.suite({"old": {}, "good": {"n": 1}, "other": {"n": 2}})
    shop.start().gate(["good", "other"])
    enter_copy(shop, tmp_path_factory)
    together = FORK.Barrier(2)

    def race(name):
        together.wait()
        sys.exit(shop.promote(name).exit_status())

    racers = [FORK.Process(target=race, args=[name]) for name in ("good", "other")]
    for racer in racers:
        racer.start()
    assert sorted(racer.join() or racer.exitcode for racer in racers) == [0, 4]
    assert [each.previous for each in shop.logged("promotion")] == [None, "v1"]
    assert shop.releases.verify().flaws == ()
