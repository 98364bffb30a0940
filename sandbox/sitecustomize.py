"""Makes Python import from a winnow worktree what it would import from the checkout.

Python runs this file at start-up, after it has read the .pth files of editable
installs. It must work on Python 3.6, and imports little so that it stays fast.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "paths"), "rb") as listing:
    CHECKOUT, TREE, SLOTS, *IGNORED = os.fsdecode(listing.read()).split("\0")
STAY = tuple(os.path.join(CHECKOUT, path, "") for path in IGNORED)
PREFIX = os.path.realpath(sys.prefix)
if PREFIX.startswith(CHECKOUT + "/") and not os.path.exists(TREE + PREFIX[len(CHECKOUT) :]):
    STAY += (PREFIX + "/",)


def redirect(path: str) -> str:
    """Return the tree's counterpart of a path, or the path itself."""
    if not os.path.isabs(path):
        return path
    real = os.path.join(os.path.realpath(path), "")
    if real.startswith(CHECKOUT + "/") and not real.startswith(STAY):
        return os.path.normpath(TREE + real[len(CHECKOUT) :])
    if real.startswith(SLOTS + "/"):
        # A set-up command in another worktree may have installed that one.
        parts = real[len(SLOTS) + 1 :].split("/")
        if parts[1:3] == TREE.split("/")[-2:]:
            return os.path.normpath(os.path.join(TREE, *parts[3:]))
    return path


class Redirector:
    """Corrects the answers of other finders, for installs that sys.path does not describe."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "ModuleSpec | None":
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                return self.correct(spec)
        return None

    @staticmethod
    def correct(spec: "ModuleSpec") -> "ModuleSpec | None":
        if not spec.has_location or not spec.origin or redirect(spec.origin) == spec.origin:
            return spec
        origin = redirect(spec.origin)
        if not os.path.exists(origin):
            raise ModuleNotFoundError("No module named " + repr(spec.name), name=spec.name)
        from importlib.util import spec_from_file_location

        return spec_from_file_location(spec.name, origin)


def redirect_imports() -> None:
    sys.path[:] = [redirect(entry) for entry in sys.path if os.path.abspath(entry) != HERE]
    for name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        if name.startswith("__editable__"):  # setuptools
            for package, path in members.get("MAPPING", {}).items():
                members["MAPPING"][package] = redirect(path)
            for paths in members.get("NAMESPACES", {}).values():
                paths[:] = map(redirect, paths)
        elif isinstance(members.get("__path__"), list):  # namespace packages that a .pth file made
            members["__path__"][:] = map(redirect, members["__path__"])

    # Other build back ends install finders; setuptools' strict mode installs a folder of symlinks.
    owners = [getattr(finder, "__module__", "") for finder in sys.meta_path]
    has_finder = any("editable" in owner and not owner.startswith("__editable__") for owner in owners)
    if has_finder or any("/__editable__." in entry for entry in sys.path):
        sys.meta_path.insert(0, Redirector())


def run_hidden_sitecustomize() -> None:
    """Run the sitecustomize that this one stands in front of, if there is one."""
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


redirect_imports()
run_hidden_sitecustomize()
