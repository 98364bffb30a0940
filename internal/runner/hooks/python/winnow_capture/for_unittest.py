"""Observes the result object of unittest's text runner, which django uses too."""

import os
import sys

from .session import Session, wrap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NO_TESTS_RAN = 5
OUTCOMES = {
    "startTest": "start",
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "xfailed",
    "addUnexpectedSuccess": "failed",
}


class Run:
    """What the wrappers below share."""

    running = False  # a suite is, so any other runner belongs to one of its tests
    finished = False


def in_session(method: "Any", *args: "Any", **kwargs: "Any") -> "Any":
    """Calls an entry point of the runner; the outermost one spans the session."""
    session = Session.claim("unittest")
    if session is None:
        return method(*args, **kwargs)
    Run.finished = False
    try:
        return method(*args, **kwargs)
    except SystemExit as stop:
        # The wanted tests may belong to the next command of an && list.
        if session.only and stop.code == NO_TESTS_RAN:
            stop.code = 0
        raise
    finally:
        session.cut = session.cut or not Run.finished
        session.end()


def patch_program(module: "Any") -> None:
    wrap(module.TestProgram, "__init__", in_session)


def patch_django(module: "Any") -> None:
    wrap(module.DiscoverRunner, "run_tests", in_session)


def patch_runner(module: "Any") -> None:
    wrap(module.TextTestRunner, "run", run_observed)
    wrap(module.TextTestRunner, "run", in_session)


def run_observed(method: "Any", runner: "Any", test: "Any") -> "Any":
    session = Session.current
    if session is None or session.runner != "unittest" or Run.running:
        return method(runner, test)

    def make_result(make: "Any") -> "Any":
        result = make()
        observe(session, result)
        return result

    if session.only:
        narrow(session, test)
    wrap(runner, "_makeResult", make_result)
    Run.running, Run.finished = True, False
    try:
        result = method(runner, test)
        Run.finished = True
        return result
    finally:
        Run.running = False
        del runner._makeResult


def observe(session: Session, result: "Any") -> None:
    def listen(name: str, kind: str) -> None:
        def record(method: "Any", test: "Any", *args: "Any", **kwargs: "Any") -> "Any":
            report(session, kind, test)
            return method(test, *args, **kwargs)

        wrap(result, name, record)

    def record_subtest(method: "Any", test: "Any", subtest: "Any", err: "Any") -> "Any":
        if err is not None:
            report(session, "failed", test)
        return method(test, subtest, err)

    for name, kind in OUTCOMES.items():
        listen(name, kind)
    if hasattr(result, "addSubTest"):
        wrap(result, "addSubTest", record_subtest)


def report(session: Session, kind: str, test: "Any") -> None:
    stand_in = type(test).__name__
    if stand_in == "_SubTest":
        session.emit(kind, test_id(test.test_case))
    elif stand_in not in ("_FailedTest", "_ErrorHolder", "ModuleSkipped"):
        session.emit(kind, test_id(test))
    elif kind == "failed":
        # A module that did not import, or "setUpClass (module.Class)".
        name = getattr(test, "_testMethodName", None) or test.id()
        session.emit("broken", name.rpartition("(")[2].rstrip(")"))


def test_id(test: "Any") -> str:
    name: str = test.id()
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script and name.startswith("__main__."):
        # Two scripts of one command may have tests of the same name.
        return os.path.splitext(os.path.basename(str(script)))[0] + name[len("__main__") :]
    return name


def narrow(session: Session, test: "Any") -> bool:
    """Drops the unwanted tests of a suite, and reports whether any is left."""
    for members in ("subsuites", "_tests"):  # django's parallel suite has the first
        tests = getattr(test, members, None)
        if isinstance(tests, list):
            tests[:] = [member for member in tests if narrow(session, member)]
            return bool(tests)
    return not hasattr(test, "id") or session.wants(test_id(test))
