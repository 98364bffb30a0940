"""One run of a test runner, written as the events that events.go reads."""

import os
import sys

from . import FINDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_LABEL = 200
MARKER = "WINNOW_CAPTURE"
PYTHON_FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
HOOKS = os.path.dirname(PYTHON_FOLDER)
WARM = "winnow_capture.warm"


class Session:
    """The outermost runner of a process tree. While it lasts, the hooks are out of sight."""

    current: "Session | None" = None
    reports = HOOKS  # the folder of the settings and the events

    @classmethod
    def report_to(cls, folder: str) -> None:
        """A forked run has its own."""
        cls.reports = folder
        if cls.current is not None:
            cls.current.begin()

    @classmethod
    def claim(cls, runner: str) -> "Session | None":
        """Returns a new session, or None inside another."""
        if cls.current is not None or os.environ.get(MARKER) != HOOKS:
            return None
        cls.current = cls(runner)
        return cls.current

    def __init__(self, runner: str) -> None:
        import json

        # Tests replace these with mocks and fake file systems.
        self._calls = (os.open, os.write, os.close, os.getpid)
        self._quote = json.encoder.encode_basestring_ascii
        self._flags = os.O_WRONLY | os.O_APPEND
        self.runner = runner
        self.folder: str = ""
        self.begin()
        self.enter(os.getcwd())
        self._hide()

    def begin(self) -> None:
        import json

        self._events, self._settings = (os.path.join(self.reports, name) for name in ("events.jsonl", "settings.json"))
        self._pid = os.getpid()
        with open(self._settings, encoding="utf-8") as file:
            settings = json.load(file)
        self.root: str = settings["root"]
        self.only = frozenset(settings["only"])
        self.stems = tuple(settings["stems"])
        self.lenient: bool = settings["lenient"]
        self.vigil = None
        if settings["wary"]:
            from .meddling import Vigil

            self.vigil = Vigil(self.root)
        self.cut = False
        self.emit("begin")

    def enter(self, folder: str) -> None:
        """Says where the runner's names start from. Outside the tree, no folder is the same on every run."""
        inside = os.path.relpath(os.path.realpath(folder), os.path.realpath(self.root or os.curdir))
        self.folder = "" if inside.split(os.sep)[0] in (os.curdir, os.pardir) else inside + "/"

    def _hide(self) -> None:
        self._hidden = {}
        # The programs that tests start must still say which changed files they load.
        watched = "winnow_reach" in sys.modules or WARM in sys.modules
        for name in (MARKER, "PATH") if watched else (MARKER, "PATH", "PYTHONPATH"):
            entries = os.environ.get(name, "").split(os.pathsep)
            rest = [entry for entry in entries if not (entry + os.sep).startswith(HOOKS + os.sep)]
            if rest != entries:
                self._hidden[name] = os.environ.pop(name)
                if any(rest):
                    os.environ[name] = os.pathsep.join(rest)
        if FINDER in sys.meta_path:
            sys.meta_path.remove(FINDER)

    def end(self) -> None:
        if "winnow_reach" in sys.modules:
            sys.modules["winnow_reach"].tests_ended()
        for kind, name in self.vigil.findings() if self.vigil else ():
            self.emit(kind, name)
        if not self.cut:
            self.emit("end")
        Session.current = None
        os.environ.update(self._hidden)
        sys.meta_path.insert(0, FINDER)

    def emit(self, kind: str, test: str = "", **details: str) -> None:
        open_file, write, close, getpid = self._calls
        if getpid() != self._pid:
            return  # a forked child; its parent reports
        details.update(runner=self.runner, kind=kind, id=test, folder=self.folder)
        fields = ",".join(f'"{name}":{self._quote(value)}' for name, value in details.items())
        line = f'{{"run":{self._pid},{fields}}}\n'
        try:
            # Opened each time, since tests close and count descriptors.
            descriptor = open_file(self._events, self._flags)
            try:
                write(descriptor, line.encode())
            finally:
                close(descriptor)
        except OSError:
            self.cut = True

    def turn_to(self, test: str) -> None:
        """In a recorded run, says which test the code that follows runs for; with "", for all."""
        if "winnow_usage" in sys.modules:
            sys.modules["winnow_usage"].turn_to(test and self.folder + test)

    def wants(self, test: str) -> bool:
        test = self.folder + test
        if self.root:
            test = test.replace(self.root, "<root>")
        return not self.only or test in self.only or test.startswith(self.stems)

    def only_files(self) -> "frozenset[str]":
        return frozenset(test.partition("::")[0] for test in self.only)

    def is_foreign(self, path: str) -> bool:
        """Reports whether path lies outside the tree, or is a file that the command wrote."""
        root = os.path.realpath(self.root or os.sep)
        if os.path.commonpath([root, os.path.realpath(path)]) != root:
            return True
        # A sandbox sets its files' mtime by a finer clock than the kernel's, so that alone may be ahead.
        return os.path.isfile(path) and min(os.path.getmtime(path), os.path.getctime(path)) > os.path.getmtime(self._settings)


def label(message: object, parameters: "Any") -> str:
    """Names a subtest."""
    parts = [] if message is None else [str(message)]
    for name, value in sorted(parameters.items()):
        try:
            parts.append(f"{name}={value!r}")
        except Exception:  # noqa: BLE001
            parts.append(name)  # the runner shows only the values of those that fail
    return ", ".join(parts)[:MAX_LABEL] or "subtest"


def wrap(owner: "Any", name: str, around: "Callable[..., Any]") -> None:
    """Replaces a method with around(method, *arguments), keeping its name and signature."""
    import functools

    method = getattr(owner, name)

    @functools.wraps(method)
    def wrapper(*args: "Any", **kwargs: "Any") -> "Any":
        return around(method, *args, **kwargs)

    setattr(owner, name, wrapper)
