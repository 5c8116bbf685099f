"""The Markdown pages of the project, and the blocks of code in them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
_PATTERNS = ("*.md", "docs/*.md", "examples/*/*.md")
PAGES = sorted(page for pattern in _PATTERNS for page in ROOT.glob(pattern))
_FILE = r"([\w./-]+\.(?:py|yaml|toml|csv|jsonl?))"


@dataclass(frozen=True)
class Step:
    """A command, or a Python script, with what the page says that it does."""

    code: str
    program: str = "sh"
    status: int = 0
    shows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None

    @property
    def steps(self):
        if self.file:
            return []
        if self.language == "python":
            return [Step(self.text, "python")]
        joined = self.text.replace("\\\n", "")
        if self.language == "sh":
            return [_command(line) for line in re.findall(r"^[^#\n].*", joined, re.MULTILINE)]
        if self.language == "console":
            prompts = re.split(r"^\$ ", joined, flags=re.MULTILINE)[1:]
            return [_command(*prompt.splitlines()) for prompt in prompts]
        return []


def _command(line, *output):
    status = re.search(r"# exits (\d)", line)
    return Step(line.strip(), status=int(status[1]) if status else 0, shows=output)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def each_of(pages):
    return pytest.mark.parametrize("page", pages, ids=name_of)


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def blocks(page):
    """A block is a file if its first line is `# NAME`, or the text before it ends in "`NAME`:"."""
    before = ""
    for token in tokens(page):
        if token.type == "inline":
            before = token.content
        elif token.type == "fence":
            named = re.match(f"# {_FILE}", token.content) or re.search(f"`{_FILE}`:$", before)
            yield Block(token.info, token.content, named and named[1])
            before = ""


def steps(page):
    return [step for block in blocks(page) for step in block.steps]
