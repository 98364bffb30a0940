"""Finds the winnow command."""

from __future__ import annotations

import shutil
from importlib import metadata
from pathlib import Path

from winnow._errors import ServerError


def find_binary() -> str:
    """Prefers the binary that came with this package, since its environment may not be activated."""
    site = Path(__file__).parent.parent
    for wheel in metadata.distributions(name="winnow", path=[str(site)]):
        recorded = [site / file for file in wheel.files or () if file.name == "winnow"]
        # `pip install --target` moves the binary after it has written the record.
        for path in [site / "bin" / "winnow", *recorded]:
            if path.is_file():
                return str(path)
    found = shutil.which("winnow")
    if found is None:
        raise ServerError("the winnow command is not on PATH: install the wheel, or pass binary=")
    return found
