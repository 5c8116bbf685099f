"""Sets one top-level key of a YAML file, and leaves every other byte as it was."""

import json
import re

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from shiphold.errors import InputError

_BOM = "\ufeff"


def with_value(content: bytes, key: str, value: str) -> bytes:
    """ruamel.yaml finds the place. Letting it write the file would indent and fold it anew."""
    whole = content.decode(errors="surrogateescape")
    text = whole.removeprefix(_BOM)
    if not (before := _load(text)):
        raise InputError(f"`{key}` cannot be set. Mend the merged file's YAML, and use no tabs")
    if before.get(key) == value:
        return content
    edited = _edited(text, key, value)
    if _load(edited) != {**before, key: value}:
        raise InputError(f"`{key}` cannot be changed alone. Write it plainly, without an anchor")
    return (_BOM * whole.startswith(_BOM) + edited).encode()


def _edited(text: str, key: str, value: str) -> str:
    root = YAML().compose(text)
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
    is_plain = re.fullmatch(r"\w[\w.-]*", value) and YAML(pure=True).load(value) == value
    return value if is_plain and not quoted else json.dumps(value, ensure_ascii=False)


def _load(text: str) -> dict[str, object]:
    try:
        return dict(YAML(typ="safe", pure=True).load(text))
    except (YAMLError, TypeError, ValueError):
        return {}
