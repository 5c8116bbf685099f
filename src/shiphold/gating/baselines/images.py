"""Finds changes that a container image hides, since both sides would start the same one."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from posixpath import basename, dirname, join, normpath

from msgspec.structs import replace

from shiphold.gating.baselines.checkout import Checkout
from shiphold.runner.eval_files import entry_files
from shiphold.runner.identity import among, names_behind, source_files
from shiphold.suite.schema.agent import AgentSpec
from shiphold.suite.schema.suite_file import Variant
from shiphold.wording import some

_RECIPE = re.compile(r"(.*\.)?(docker|container)file(\..*)?", re.IGNORECASE)
_COPY = re.compile(r"^\s*(?:COPY|ADD)\s+(?!.*--from)(.+)\s\S+\s*$", re.IGNORECASE | re.MULTILINE)
_SHELL_SCRIPTS = ("", ".sh", ".bash")
_STARTS = re.compile(r"\b(docker|podman)\b.*\b(run|exec)\b")
_BUILDS = re.compile(r"\b(docker|podman)\b.*\bbuild\b")


def hidden_by_image(checkout: Checkout, candidates: Sequence[Variant]) -> str:
    """Why the comparison would miss a change. Empty if there is no sign that it would."""
    baseline, folder = checkout.baseline, checkout.folder
    if not (baseline.agent and baseline.agent.command):
        return ""
    image = _image(baseline.agent, folder)
    same = [c for c in candidates if c.agent and _image(c.agent, checkout.today.folder) == image]
    if not (image and same):
        return ""
    has_twin = baseline in (replace(each, name=baseline.name) for each in same)
    if has_twin and baseline.agent.box and not _names_own_code(baseline.agent.command, folder):
        return (
            f"the command names no file of the project, so both sides would run the code in the "
            f"image {image}. Start the agent from a script beside the suite, or give each version "
            "an image with a tag of its own"
        )
    if "@sha256:" in image or not (built_in := sorted(set(_edits_built_into_images(checkout)))):
        return ""
    return (
        f"both sides would start the same image, and the project builds {some(built_in)} into "
        "one, so the baseline may have the candidate's changes. Give each version an image with a "
        "tag of its own. If this image holds nothing of the project, name it as NAME@sha256:DIGEST"
    )


def _image(agent: AgentSpec, folder: Path) -> str | None:
    """That of its sandbox, or the line with which its command starts one that it does not build."""
    if agent.box:
        return agent.box.image
    words = " ".join(map(str, agent.command or ()))
    # In another language, such a line is more likely one of the agent's tools.
    scripts = (file for file in entry_files(agent, folder) if file.suffix in _SHELL_SCRIPTS)
    text = "\n".join([words, *(os.fsdecode(file.read_bytes()) for file in scripts)])
    lines = [line for line in _joined(text).splitlines() if not line.lstrip().startswith("#")]
    return None if any(map(_BUILDS.search, lines)) else next(filter(_STARTS.search, lines), None)


def _names_own_code(argv: Sequence[object], folder: Path) -> bool:
    """As a script, as a module, or as either within a shell's command."""
    words = [word for word in " ".join(map(str, argv)).split() if word.strip(".")]
    modules = [word.replace(".", "/") for word in words]
    paths = (*words, *modules, *(f"{module}.py" for module in modules))
    return any(os.path.exists(folder / path) for path in paths if not path.startswith("/"))  # noqa: PTH110


def _edits_built_into_images(checkout: Checkout) -> Iterator[str]:
    """Where the suite has `sources`, other files are no part of the agent, in an image or not."""
    root, edited = checkout.repository.root, checkout.edited
    if checkout.today.settings.sources:
        edited = among(edited, names_behind(source_files(checkout.today), root))
    for recipe in (name for name in checkout.files_today if _RECIPE.fullmatch(basename(name))):
        patterns = _copied_by(recipe, os.fsdecode((root / recipe).read_bytes()))
        yield from (name for name in edited if any(fnmatch(name, each) for each in patterns))
        yield from {recipe}.intersection(checkout.edited)


def _copied_by(recipe: str, text: str) -> list[str]:
    """A recipe does not say where its paths start, so both its folder and the root are tried."""
    words = re.findall(r'[^\s",\[\]]+', " ".join(_COPY.findall(_joined(text))))
    paths = {normpath(join(top, w.lstrip("/"))) for w in words for top in ("", dirname(recipe))}
    return [*paths, *(f"{path}/*".removeprefix("./") for path in paths)]


def _joined(text: str) -> str:
    """With each line that ends in a backslash joined to the next."""
    return re.sub(r"\\\r?\n", " ", text)
