"""What the docs link to, tell people to type, or give as a suite is held to the product."""

import re
import shlex
from urllib.parse import unquote, urlsplit

import click

from shiphold.cli import cli
from shiphold.formats.documents import open_document
from shiphold.suite.convert import convert
from shiphold.suite.schema.suite_file import Case, SuiteFile
from tests.docs.pages import PAGES, ROOT, each_of, tokens

every_page = each_of(PAGES)


def anchors(page):
    """As GitHub makes them of headings."""
    found = tokens(page)
    titles = [found[at + 1].content for at, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each relative link or image."""
    for token in tokens(page):
        link = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
        if (link.path or link.fragment) and not link.scheme:
            yield (page.parent / unquote(link.path)).resolve() if link.path else page, link.fragment


@every_page
def test_links_and_anchors_resolve(page):
    assert [str(file) for file, _ in links(page) if not file.exists()] == []
    assert [(file.name, at) for file, at in links(page) if at and at not in anchors(file)] == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links(ROOT / "README.md")}
    assert {*ROOT.glob("docs/*.md"), ROOT / "CONTRIBUTING.md"} - linked == set()


def command_lines(page):
    """The words after `shiphold` at the start of a line of code, up to a pipe or a redirection."""
    code = "\n".join(token.content for token in tokens(page) if token.type == "fence")
    start = r"^[ \t]*(?:\$ |(?:- )?run: )?(?:\w+=\S+ )*shiphold( .*)"
    for line in re.findall(start, code.replace("\\\n", " "), re.MULTILINE):
        yield shlex.split(re.split(r" (?:\d?>+|\|+|&+)(?: |$)", line)[0], comments=True)


def command_for(words):
    command = cli
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command, words = command.get_command(click.Context(command), words[0]), words[1:]
    return command, words


@every_page
def test_command_lines_parse(page):
    for line in command_lines(page):
        command, words = command_for(line)
        assert command, line
        if line and not {"--help", "--version"} & {*words}:
            command.make_context(shlex.join(line), words)


@every_page
def test_commands_and_options_in_the_text_exist(page):
    spans = [token.content for token in tokens(page) if token.type == "code_inline"]
    for span in (span for span in spans if re.match(r"shiphold [a-z]", span)):
        command, words = command_for(span.split()[1:])
        assert command, span
        known = {name for option in command.params for name in option.opts} | {"--help"}
        assert set(re.findall(r"--[a-z-]+", " ".join(words))) <= known, span


def kind_of(value):
    """A block is a suite, or the part of one that its page is about, or else some other file."""
    if isinstance(value, list):
        return list[Case] if all("input" in item for item in value) else None
    keys = {*value} & {*SuiteFile.__struct_encode_fields__}
    return SuiteFile if keys == {*value} or keys & {"agent", "cases", "variants"} else None


@every_page
def test_suites_fit_the_schema(page, tmp_path):
    blocks = (token for token in tokens(page) if token.info == "yaml")
    for block in (block for block in blocks if re.search(r"^[^#\n]", block.content, re.MULTILINE)):
        file = tmp_path / f"{page.stem}.yaml"
        file.write_text("\n" * (block.map[0] + 1) + block.content, encoding="utf-8")
        document = open_document(file)
        if kind := kind_of(document.value):
            convert(document, kind)


def test_the_readme_has_commands_and_a_suite_for_these_tests_to_find():
    assert ["init", "my-evals"] in command_lines(ROOT / "README.md")
    assert any(token.info == "yaml" for token in tokens(ROOT / "README.md"))


def test_the_architecture_page_lists_every_stored_format_and_layer():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    package = ROOT / "src/shiphold"
    source = "".join(file.read_text(encoding="utf-8") for file in package.rglob("*.py"))
    formats = re.findall(r'(?:tag=|FORMAT = )"shiphold/([\w-]+@\d+)"', source)
    assert set(re.findall(r"`([\w-]+@\d+)`", page)) == set(formats)
    assert [p.stem for p in package.glob("[!_]*") if f"`{p.stem}`" not in page] == ["py"]
