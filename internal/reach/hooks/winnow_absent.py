"""Hears who asks for a name that a module or class lacks, and that some change adds. footprint.go describes the places."""

import sys
from abc import ABCMeta

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Note = Callable[[], None]

Module = type(sys)
WANTED: "dict[str, dict[str, Note]]" = {}  # by module and name


def listen(scope: "dict[str, Any]", place: str, note: "Note") -> bool:
    """Has note called at each use of a place. Reports False if any test may notice the addition. It can be repeated."""
    kind, *parts = place.split(":")
    if kind == "import":
        return is_loaded(scope, *parts)
    if kind == "member":
        return listen_to_class(scope, parts[0], parts[1], note)
    return listen_to_module(scope, parts[0], note)


def is_loaded(scope: "dict[str, Any]", module: str, name: str) -> bool:
    """Importing what is there already runs no code."""
    rest = module.lstrip(".")
    if rest != module:
        package = (scope.get("__package__") or "").rsplit(".", len(module) - len(rest) - 1)[0]
        module = f"{package}.{rest}".rstrip(".")
    found = sys.modules.get(module)
    return found is not None and (not name or name in getattr(found, "__dict__", ()))


def note_all(module: "Any", private: bool) -> None:
    for name, note in WANTED.get(vars(module).get("__name__", ""), {}).items():
        if private or not name.startswith("_"):
            note()


def missing(module: "Any", name: str) -> "Any":
    if name == "__all__":  # which a star import asks for
        note_all(module, private=False)
    note = WANTED.get(vars(module).get("__name__", ""), {}).get(name)
    if note:
        note()
    return Module.__getattribute__(module, name)  # for Python's own error


def listing(module: "Any") -> "Any":
    note_all(module, private=True)
    return Module.__dir__(module)


Heard = type("module", (Module,), {"__getattr__": missing, "__dir__": listing, "__slots__": ()})


def listen_to_module(scope: "dict[str, Any]", name: str, note: "Note") -> bool:
    module = sys.modules.get(scope["__name__"])
    if type(module) not in (Module, Heard) or vars(module) is not scope or name in scope:
        return False
    if "__getattr__" in scope:
        module.__class__ = Module  # or that would be called twice
        return False
    WANTED.setdefault(scope["__name__"], {})[name] = note
    module.__class__ = Heard
    return True


class Member:
    """Stands where a new member would, and answers as if it did not."""

    def __init__(self, owner: "Any", name: str, note: "Note") -> None:
        self.owner, self.name, self.note = owner, name, note

    def __get__(self, instance: "Any", of: "Any" = None) -> "Any":
        self.note()
        of = type(instance) if of is None else of
        above = of.__mro__[of.__mro__.index(self.owner) + 1 :]
        if any(self.name in vars(base) for base in above):
            return getattr(super(self.owner, of if instance is None else instance), self.name)
        holder = f"type object {of.__name__!r}" if instance is None else f"{of.__name__!r} object"
        raise AttributeError(f"{holder} has no attribute {self.name!r}")


def listen_to_class(scope: "dict[str, Any]", class_name: str, name: str, note: "Note") -> bool:
    owner: Any = scope.get(class_name)
    # A metaclass or a hook of a base class reads the members without asking for any.
    if type(owner) not in (type, ABCMeta) or any("__init_subclass__" in vars(base) for base in owner.__mro__[:-1]):
        return False
    if owner.__module__ != scope["__name__"] or issubclass(owner, tuple) or hasattr(type(owner), name):
        return False
    if name in vars(owner):
        return type(vars(owner)[name]) is Member and vars(owner)[name].owner is owner
    # A stand-in would keep an inherited setter from running, and so hide from other changes who reaches it.
    if any(hasattr(type(vars(base).get(name)), "__set__") for base in owner.__mro__):
        return False
    if name in getattr(owner, "__abstractmethods__", ()):
        return False
    setattr(owner, name, Member(owner, name, note))
    return True
