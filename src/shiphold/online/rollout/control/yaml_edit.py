"""Sets one top-level key of a YAML file, and leaves every other byte as it was."""

import json
import re
from pathlib import Path

import yaml

from shiphold.errors import InputError
from shiphold.formats.yaml_text import parse_yaml

_BOM = "\ufeff"


def with_value(content: bytes, key: str, value: str) -> bytes:
    """A parser finds the place. Letting one write the file would indent and fold it anew."""
    try:
        text = content.decode().removeprefix(_BOM)
        (before,), root = parse_yaml(text, Path()), yaml.compose(text, yaml.SafeLoader)
        if not (before and isinstance(root, yaml.MappingNode)):
            raise ValueError("no mapping")
    except (InputError, ValueError, yaml.YAMLError):
        fix = "Mend the merged file's YAML, and use no tabs"
        raise InputError(f"`{key}` cannot be set. {fix}") from None
    if before.get(key) == value:
        return content
    if not _reads_as(edited := _edited(text, root, key, value), before | {key: value}):
        raise InputError(f"`{key}` cannot be changed alone. Write it plainly, without an anchor")
    return (_BOM * content.startswith(_BOM.encode()) + edited).encode()


def _edited(text: str, root: yaml.MappingNode, key: str, value: str) -> str:
    for name, node in root.value:
        if name.value == key and node.start_mark.index == node.end_mark.index:
            at = text.index(":", name.end_mark.index) + 1
            return f"{text[:at]} {_scalar(value, quoted=False)}{text[at:]}"
        if name.value == key:
            written = _scalar(value, quoted=bool(node.style))
            return text[: node.start_mark.index] + written + text[node.end_mark.index :]
    if root.flow_style:
        at = root.value[0][0].start_mark.index
        return f"{text[:at]}{json.dumps(key)}: {json.dumps(value)}, {text[at:]}"
    first = root.value[0][0].start_mark
    ending = "\r\n" if "\r\n" in text else "\n"
    line = f"{key}: {_scalar(value, quoted=False)}{ending}{' ' * first.column}"
    return text[: first.index] + line + text[first.index :]


def _scalar(value: str, *, quoted: bool) -> str:
    is_plain = re.fullmatch(r"\w[\w.-]*", value) and _reads_as(value, value)
    return value if is_plain and not quoted else json.dumps(value, ensure_ascii=False)


def _reads_as(text: str, value: object) -> bool:
    try:
        return parse_yaml(text, Path()) == [value]
    except InputError:
        return False
