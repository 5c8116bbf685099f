"""The starter suite that `shiphold init` writes."""

from importlib.resources import files
from pathlib import Path

from shiphold.errors import InputError
from shiphold.suite.editor import schema_text


def write_starter(folder: Path) -> list[Path]:
    """Write the files, the suite first, or none of them if one is in the way."""
    sources = files("shiphold.suite") / "starter_files"
    texts = {
        folder / name: (sources / name).read_text("utf-8")
        for name in ("suite.yaml", "starter_agent.py")
    }
    texts[folder / "suite.schema.json"] = schema_text()
    if taken := next((path for path in texts if path.exists() or path.is_symlink()), None):
        raise InputError(
            "this file exists, so nothing was written. Try: shiphold init FOLDER", taken
        )
    if folder.is_file():
        raise InputError("this is a file, and a folder is needed", folder)
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    return list(texts)
