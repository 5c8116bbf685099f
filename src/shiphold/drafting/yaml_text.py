"""YAML that people can read, and that every version of YAML reads alike."""

import re
from typing import Any

import yaml

from shiphold import values

_WORDS = re.compile(r"(?!(?i:inf|infinity|nan)$)[A-Za-z_][A-Za-z0-9_ .,'?!/-]*")


class _Dumper(yaml.CSafeDumper):
    pass


def _text(dumper: Any, text: str) -> Any:
    style = None if _WORDS.fullmatch(text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def to_yaml(value: Any) -> str:
    plain = values.copy(value)
    return yaml.dump(plain, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
