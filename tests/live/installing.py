"""shiphold as a user gets it: built, and installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def install(folder, *others):
    """The `bin` of a new environment with a wheel of the checkout, no extra, and these packages."""
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin" / "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, ROOT, *others], check=True)
    return folder / "bin"
