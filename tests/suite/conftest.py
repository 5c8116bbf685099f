import pytest

from shiphold.errors import InputError
from shiphold.suite.load import load_suite


@pytest.fixture
def load(tmp_path):
    """Loads `text` as suite.yaml, with an agent added at its end, beside the given files."""

    def load(text, files=None, agent="\nagent: {python: 'agent:run'}\n"):
        for name, content in {"suite.yaml": text + agent, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content, encoding="utf-8")
        return load_suite(tmp_path / "suite.yaml")

    return load


@pytest.fixture
def refusal(load, tmp_path):
    """The message that refuses the suite, with paths that start at its folder."""

    def refusal(*args, **options):
        with pytest.raises(InputError) as caught:
            load(*args, **options)
        return str(caught.value).replace(f"{tmp_path}/", "")

    return refusal
