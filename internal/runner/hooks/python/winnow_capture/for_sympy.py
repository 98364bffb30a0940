"""Observes sympy's own runner, whose text names tests only when it is verbose."""

import os
from typing import Any

from .session import Session, wrap

OUTCOMES = {
    "test_pass": "passed",
    "test_xpass": "passed",
    "test_fail": "failed",
    "doctest_fail": "failed",
    "test_exception": "failed",
    "import_error": "failed",
    "test_skip": "skipped",
    "test_xfail": "xfailed",
}


def patch_runtests(module: Any) -> None:
    for tests in (module.SymPyTests, module.SymPyDocTests):
        # For some versions one of the two modules re-exports the other.
        if tests.__module__ == module.__name__:
            wrap(tests, "test", run_observed)


def run_observed(method: Any, tests: Any, *args: Any, **kwargs: Any) -> Any:
    session = Session.claim("sympy")
    if session is None:
        return method(tests, *args, **kwargs)
    try:
        Observer(session, tests)
        return method(tests, *args, **kwargs)
    except BaseException:
        session.cut = True
        raise
    finally:
        session.end()


class Observer:
    def __init__(self, session: Session, tests: Any) -> None:
        self.session = session
        self.root: str = tests._root_dir
        self.files = session.only_files()
        self.file = ""
        self.test: str | None = None
        wrap(tests, "test_file", self.run_file)
        if session.only and hasattr(tests, "matches"):
            wrap(tests, "matches", self.matches)
        wrap(tests._reporter, "entering_test", self.enter)
        for name, kind in OUTCOMES.items():
            self.listen(tests._reporter, name, kind)

    def test_id(self, test: Any) -> str:
        return self.file + "::" + str(getattr(test, "__name__", None) or test.name)

    def run_file(self, method: Any, filename: str, *args: Any, **kwargs: Any) -> None:
        self.file, self.test = os.path.relpath(filename, self.root), None
        if not self.files or self.file in self.files:
            method(filename, *args, **kwargs)

    def matches(self, method: Any, test: Any) -> bool:
        return bool(method(test)) and self.session.wants(self.test_id(test))

    def enter(self, method: Any, test: Any) -> None:
        self.test = self.test_id(test)
        self.session.emit("start", self.test)
        self.session.turn_to(self.test)
        method(test)

    def listen(self, reporter: Any, name: str, kind: str) -> None:
        def record(method: Any, *args: Any, **kwargs: Any) -> Any:
            self.session.turn_to("")
            if self.test is not None:
                self.session.emit(kind, self.test)
            elif kind == "failed":
                self.session.emit("broken", self.file)
            return method(*args, **kwargs)

        wrap(reporter, name, record)
