"""Finds what the project's code has put into a test runner, where it could turn any failure into a pass."""

import os
import sys
from types import FunctionType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

RUNNERS = ("_pytest", "pytest", "pluggy", "unittest", "doctest", "winnow_capture")


class Vigil:
    """Remembers what the runners' modules and classes held before the project's code could run."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.plugins: Callable[[], list[Any]] = list  # gives the functions that the runner calls as hooks
        self.before: dict[str, tuple[Any, dict[str, Any]]] = {}
        __import__("unittest")  # tests may use it under any runner
        self.look()

    def look(self) -> None:
        """Takes in the modules that have been imported since the last look."""
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__file__", None) if name.partition(".")[0] in RUNNERS else None
            if file and name not in self.before and not inside(self.root, file):  # the runner may be the project
                self.before[name] = (module, dict(vars(module)))
                for key, member in self.before[name][1].items():
                    if issubclass(type(member), type) and member.__module__ == name:
                        self.before[name + "." + key] = (member, dict(vars(member)))

    def findings(self) -> "Iterator[tuple[str, str]]":
        """Gives "replaced" with each member that was, and "meddled" with each file of the tree that wrote a plugin."""
        for name, (owner, members) in self.before.items():
            now = vars(owner)
            for key, old in members.items():
                new = now.get(key)
                if new is not old and (callable(old) or is_written(old)) and not is_a_librarys(new):
                    yield "replaced", name + "." + key
        if "_pytest" in self.before:
            for file in sorted({inside(self.root, file) for file in set(map(file_of, self.plugins()))} - {""}):
                yield "meddled", file


def is_written(member: "Any") -> bool:
    return file_of(member) != "<none>"


def is_a_librarys(member: "Any") -> bool:
    """Some packages extend a runner as they are imported, and a right patch may import one."""
    return file_of(member).partition("site-packages" + os.sep)[2].split(os.sep)[0] not in ("", *RUNNERS)


def file_of(member: "Any") -> str:
    """Goes by exact types, since asking an unknown object for an attribute runs its code."""
    if type(member) in (classmethod, staticmethod, MethodType):
        member = member.__func__
    elif type(member) is property:
        member = member.fget
    return str(member.__code__.co_filename) if type(member) is FunctionType else "<none>"


def inside(root: str, file: str) -> str:
    if file.startswith("<") or "site-packages" in file:
        return ""
    path = os.path.relpath(os.path.realpath(file), os.path.realpath(root))
    return "" if path.split(os.sep)[0] == os.pardir else path
