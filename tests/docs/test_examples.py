"""Each page's examples are pasted into a scratch folder, and must do what the page says."""

import json
import re
from functools import cache

import pytest

from tests.docs import presumed
from tests.docs.not_run import NOT_RUN, rows_for
from tests.docs.pages import PAGES, ROOT, Step, blocks, each_of, name_of, steps
from tests.docs.reader import Reader
from tests.judges.bench import serving


def steps_to_run(page):
    return [step for step in steps(page) if not rows_for(name_of(page), step)]


@cache
def first_uses():
    """One example of each command gets a process of its own. The plain ones after it need none."""
    first = {}
    for page in PAGES:
        for step in steps_to_run(page):
            if command := re.match(r"shiphold [a-z]+( [a-z]+(?= ))?", step.code):
                first.setdefault(command[0], (page, step))
    return set(first.values())


def files_of(page):
    return [block for block in blocks(page) if block.file]


@pytest.fixture
def reader(tmp_path):
    with serving() as server:
        yield Reader(tmp_path, server)


@each_of([page for page in PAGES if steps_to_run(page) or files_of(page)])
def test_the_examples_do_what_the_page_says(page, reader):
    for block in files_of(page):
        assert not (reader.folder / block.file).exists(), f"two blocks are named {block.file}"
        reader.paste(block.file, block.text)
    presume = getattr(presumed, page.stem.replace("-", "_"), lambda _: None)
    scene = presume(reader) or iter(())
    next(scene, None)
    for step in steps_to_run(page):
        reader.follow(step, in_shell=(page, step) in first_uses())
    next(scene, None)
    assert reader.before == {}
    assert cases_never_passed(reader.folder) == set()


def cases_never_passed(folder):
    """`run` exits 0 on low scores, so its status alone would let a wrong example through."""
    logs = folder.rglob("outcomes.jsonl")
    attempts = [json.loads(line) for log in logs for line in log.read_text().splitlines()]
    return {a["case"] for a in attempts} - {a["case"] for a in attempts if a["passed"]}


@each_of(PAGES)
def test_no_command_hides_in_a_block_that_is_not_run(page):
    for block in blocks(page):
        if block.language in ("", "text"):
            assert not re.search(r"^(\$|shiphold|pip|pytest) ", block.text, re.MULTILINE), block
        elif block.language in ("sh", "console", "python"):
            assert block.steps or block.file, block
        else:
            assert block.language in ("yaml", "json", "csv", "toml"), block


def test_each_listed_command_is_on_its_page_and_its_test_exists():
    found = {row for page in PAGES for step in steps(page) for row in rows_for(name_of(page), step)}
    assert set(NOT_RUN) - found == set()
    assert [test for *_, test in NOT_RUN if test and not (ROOT / "tests" / test).exists()] == []


@pytest.mark.parametrize(
    "wrong",
    [
        Step("exit 3"),
        Step("true", status=3),
        Step("echo SHIP", shows=("BLOCK",)),
        Step("echo one; echo two", shows=("two", "one")),
        Step("echo 3 cases", shows=("3 calls",)),
    ],
)
def test_an_example_that_does_something_else_fails(reader, wrong):
    reader.follow(Step("echo 1,200 cases in 3 ms", shows=("9 cases ...",)))
    with pytest.raises(AssertionError):
        reader.follow(wrong)
