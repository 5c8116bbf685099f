"""Folders that keep themselves out of git."""

from pathlib import Path


def ignored_by_git(folder: Path) -> Path:
    """The folder, made if need be, with a `.gitignore` that hides all of it."""
    folder.mkdir(parents=True, exist_ok=True)
    ignore = folder / ".gitignore"
    if not (ignore.exists() and ignore.stat().st_size):  # a full disk may have left it empty
        ignore.write_text("*\n")
    return folder
