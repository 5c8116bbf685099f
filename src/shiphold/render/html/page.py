"""Fills a template, and seals the page so that only its own styles and scripts can run."""

import re
import zlib
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shiphold import wording
from shiphold.render.html.chart import plot
from shiphold.render.html.grid import TONES, table
from shiphold.render.html.scale import in_unit
from shiphold.version import __version__

MOST_UNPACKED = 2**20
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Controls, those that reverse the text after them, and halves of characters."""


def fill(
    template: str, *, styles: Sequence[str] = (), scripts: Sequence[str] = (), **values: Any
) -> str:
    """A page from a template that extends `base.html`, with the named assets inlined."""
    style = "\n".join(map(asset, ("base.css", "chart.css", *styles)))
    script = "\n".join(map(asset, ("theme.js", *scripts)))
    sealed = {"style": Markup(style), "script": Markup(script), "seal": _policy(style, script)}
    return _UNSEEN.sub("\ufffd", environment().get_template(template).render(sealed | values))


def with_data(page: Callable[[], str], data: Mapping[str, object], *, may_pack: bool) -> str:
    """The page with each value as JSON, in an element of that id.

    It can be many megabytes, so it does not pass through the templates, each of which copies it.
    It is packed while the page is made, since zlib lets other threads run.
    """
    with ThreadPoolExecutor(1) as packer:
        elements = packer.map(lambda name: _element(name, data[name], may_pack), data)
        start, end = page().rsplit("</body>", 1)
    return "".join([start, *elements, "</body>", end])


def _element(name: str, value: object, may_pack: bool) -> str:
    """No `<` in it can end it. A browser inflates megabytes faster than it reads them as HTML."""
    json = msgspec.json.encode(value)
    if may_pack and len(json) > MOST_UNPACKED:
        kind, body = "application/zlib", b64encode(zlib.compress(json, level=1))
    else:
        kind, body = "application/json", json.replace(b"<", rb"\u003c")
    return f'<script type="{kind}" id="{name}">{body.decode()}</script>\n'


def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


@cache
def environment() -> Environment:
    made = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # each template is compiled for one use
    )
    made.filters |= {"prose": _prose, "plot": plot, "table": table, "in_unit": in_unit}
    made.globals |= {"version": __version__, "wording": wording, "tones": TONES}
    return made


def _prose(sentence: str) -> Markup:
    """What stands between backticks becomes code, and everything stays text."""
    parts = re.split(r"`([^`]+)`", sentence)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))


def _policy(style: str, script: str) -> str:
    return (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )


def _digest(text: str) -> str:
    return "sha256-" + b64encode(sha256(text.encode()).digest()).decode()
