"""A repository with one bug, patches for it, and a record of the servers that were started on it."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUG = "add() { echo $(($1 - $2)); }\n"
CHECK = 'check() { if [ "$2" = "$3" ]; then echo "ok - $1"; else echo "not ok - $1"; fi; }\n'
ZERO = 'check zero "$(add 1 0)" 1\n'
SUM = 'check sum "$(add 2 3)" 5\n'


def patch(expression: str) -> str:
    return f"--- a/calc.sh\n+++ b/calc.sh\n@@ -1 +1 @@\n-{BUG}+add() {{ echo $(({expression})); }}\n"


RIGHT, WRONG = patch("$1 + $2"), patch("$1 - 2 * $2")


def numbered(n: int) -> str:
    """Returns a patch unlike any other, which is right if n is odd."""
    return patch(f"$1 + {n % 2} * $2 + 0 * {n}")


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder, self.repo = folder, folder / "calc"
        (self.repo / "tests").mkdir(parents=True)
        (self.repo / "calc.sh").write_text(BUG)
        (self.repo / "tests/run.sh").write_text(f". ./calc.sh\n{CHECK}{ZERO}echo 1..1\n")
        self._git("init")
        self._git("add", ".")
        self._git("commit", "--message=base")
        self.task: dict[str, Any] = {
            "instance_id": "calc-1",
            "repo": "acme/calc",
            "base_commit": self._git("rev-parse", "HEAD"),
            "test_patch": f"--- a/tests/run.sh\n+++ b/tests/run.sh\n@@ -3,2 +3,3 @@\n {ZERO}-echo 1..1\n+{SUM}+echo 1..2\n",
            "FAIL_TO_PASS": ["sum"],
            "PASS_TO_PASS": ["zero"],
            "patch": RIGHT,
        }
        # Not even the reference passes a test that does not exist.
        self.broken_task = {**self.task, "instance_id": "calc-2", "PASS_TO_PASS": ["absent"]}
        self.options: dict[str, Any] = {"repo": str(self.repo), "test_cmd": "sh tests/run.sh", "report": "tap"}
        self.start_with('exec winnow "$@"')

    def start_with(self, script: str) -> None:
        binary = self.folder / "start"
        binary.write_text(f"#!/bin/sh\necho $$ >>'{self.folder}/servers'\n{script}\n")
        binary.chmod(0o755)
        self.options["binary"] = str(binary)

    def servers(self) -> list[int]:
        return [int(pid) for pid in (self.folder / "servers").read_text().split()]

    def _git(self, *args: str) -> str:
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *args]
        env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        return subprocess.run(
            command, cwd=self.repo, env=env, check=True, capture_output=True, text=True
        ).stdout.strip()


def running(pid: int) -> bool:
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], check=False, capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def wait_until(condition: Callable[[], bool]) -> None:
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


class Array:
    """Is like numpy's arrays in what matters here: no Sequence, no JSON, no truth value, and a `tolist`."""

    def __init__(self, *items: Any) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int) -> Any:
        return self._items[index]

    def __bool__(self) -> bool:
        raise ValueError("the truth value of an array is ambiguous")

    def tolist(self) -> list[Any]:
        return list(self._items)
