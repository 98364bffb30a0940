"""Carries the hooks into the clean environments that tox and nox give their commands."""

import os
import subprocess
from typing import Any

from .session import HOOKS, MARKER, PYTHON_FOLDER, wrap


def patch_subprocess(_module: Any) -> None:
    def start(method: Any, *args: Any, **kwargs: Any) -> None:
        env = kwargs.get("env")
        if env is not None and os.environ.get(MARKER) == HOOKS:
            search_path = os.pathsep.join(filter(None, [PYTHON_FOLDER, env.get("PYTHONPATH")]))
            reach = {name: value for name, value in os.environ.items() if name == "WINNOW_REACH"}
            kwargs["env"] = {**env, **reach, MARKER: HOOKS, "PYTHONPATH": search_path}
        method(*args, **kwargs)

    wrap(subprocess.Popen, "__init__", start)
