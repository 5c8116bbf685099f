"""Agents that are given as functions."""

import pytest

import shiphold


@pytest.fixture
def suite(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    cases = [{"id": word, "input": word, "expect": word.upper()} for word in "abc"]
    return lambda **keys: project.write("suite.yaml", {"cases": cases, **keys})


def shout(text):
    return text.upper()


def test_any_callable_can_be_a_variant(suite):
    async def broken(text):
        return "?" if text == "b" else text.upper()

    card = shiphold.gate(suite(), variants={"old": str.upper, "new": broken})
    assert (card.comparisons[0].baseline, card.comparisons[0].regressed_cases) == ("old", ["b"])


def test_a_variant_keeps_the_model_that_the_suite_gives_it(suite):
    models = set()
    path = suite(variants=[{"name": "old", "model": "m1"}])
    shiphold.run(path, variants={"old": lambda _: models.add(shiphold.current_trial().model)})
    assert models == {"m1"}


def test_only_a_function_with_a_name_can_be_resumed(suite):
    shiphold.run(suite(), agent=shout, out="named")
    assert shiphold.run(resume="named", agent=shout).agent_calls == 0
    shiphold.run(suite(), agent=lambda text: text, out="nameless")
    with pytest.raises(shiphold.InputError, match="cannot resume"):
        shiphold.run(resume="nameless", agent=lambda text: text)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"agent": "shout"}, "must be a function"),
        ({"candidate": shout}, "give both"),
        ({"agent": shout, "variants": {"a": shout}}, "either"),
        ({"agent": shout}, "would not be called"),
    ],
)
def test_a_function_is_never_silently_ignored(suite, options, complaint):
    path = suite(variants=[{"name": "a", "agent": {"python": "builtins:str"}}])
    with pytest.raises(shiphold.InputError, match=complaint):
        shiphold.run(path, **options)
