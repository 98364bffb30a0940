"""Finds the project's code inside a test runner, where it could turn any failure into a pass."""

import os
import sys
from types import FunctionType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

RUNNERS = ("_pytest", "pytest", "pluggy", "unittest", "doctest", "winnow_capture")


def meddlers(root: str, plugins: "list[Any]") -> "list[str]":
    """Lists, as paths from root, the files that wrote a plugin's function or a member of a runner's module."""
    members = list(plugins)
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in RUNNERS:
            if inside(root, getattr(module, "__file__", None) or "<none>"):
                return []  # the runner is the project
            members.extend(members_of(module, name))
    files = {inside(root, file) for file in {file_of(member) for member in members}}
    return sorted(files - {""})


def members_of(module: "Any", name: str) -> "Iterator[Any]":
    for member in list(getattr(module, "__dict__", {}).values()):
        yield member
        if issubclass(type(member), type) and member.__module__ == name:
            yield from list(vars(member).values())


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
