"""Waits for a test runner to be imported, and only then loads the code that observes it.

This package must run on Python 3.6, hence its quoted annotations.
"""

import sys

TYPE_CHECKING = False  # importing typing would slow every Python process
if TYPE_CHECKING:
    from typing import Any

# The imported module, and the module and function here that patch it. Each runner's are appended.
PATCHES = {
    "tox": ("for_tox", "patch_subprocess"),
    "nox": ("for_tox", "patch_subprocess"),
}


class Finder:
    """Finds nothing itself, but patches the listed modules once they have run."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in PATCHES:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            find = getattr(finder, "find_spec", None)
            spec = find(name, path, target) if find else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = Loader(spec.loader)
                return spec
        return None


class Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, real: "Any") -> None:
        self.real = real

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.real, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.real
        self.real.exec_module(module)
        patch(module)


def patch(module: "Any") -> None:
    name, function = PATCHES[module.__name__]
    try:
        getattr(__import__(__name__ + "." + name, fromlist=[function]), function)(module)
    except Exception:  # noqa: BLE001, S110
        pass  # an unknown version of the runner goes unobserved, but must still run


FINDER = Finder()


def install() -> None:
    if FINDER not in sys.meta_path:
        sys.meta_path.insert(0, FINDER)
        for name in PATCHES:
            if name in sys.modules:  # imported by a .pth file
                patch(sys.modules[name])
