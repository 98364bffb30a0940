"""Observes the result object of unittest's text runner, which django uses too."""

import os
import sys

from .session import Session, label, wrap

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
    "addUnexpectedSuccess": "xpassed",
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
        observe(session, result, parallel=hasattr(test, "subsuites"))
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


def observe(session: Session, result: "Any", parallel: bool) -> None:
    divided = set()  # the tests that have subtests

    def report(kind: str, test: "Any", detail: "Any" = None) -> None:
        stand_in = type(test).__name__
        if stand_in == "_SubTest" and not parallel:  # django's workers pass on only those that fail
            message = None if type(test._message) is object else test._message
            divided.add(id(test.test_case))
            emit(session, kind, test.test_case, subtest=label(message, test.params))
        elif stand_in not in ("_FailedTest", "_ErrorHolder", "ModuleSkipped"):
            emit(session, kind, test.test_case if stand_in == "_SubTest" else test)
        elif kind == "failed":
            # A module that did not import, or "setUpClass (module.Class)".
            name = getattr(test, "_testMethodName", None) or test.id()
            error = f"{detail[0].__name__}: {detail[1]}" if isinstance(detail, tuple) else ""
            session.emit("broken", name.rpartition("(")[2].rstrip(")"), error=error)

    def listen(name: str, kind: str) -> None:
        def record(method: "Any", test: "Any", *args: "Any", **kwargs: "Any") -> "Any":
            report(kind, test, *args[:1])
            if kind == "start" and not parallel:
                session.turn_to(test_id(test))
            if kind == "xpassed" and session.lenient:
                return result.addSuccess(test)
            return method(test, *args, **kwargs)

        wrap(result, name, record)

    def record_subtest(method: "Any", test: "Any", subtest: "Any", err: "Any") -> "Any":
        if err is not None or not parallel:
            report("passed" if err is None else "failed", test if parallel else subtest)
        return method(test, subtest, err)

    def stop(method: "Any", test: "Any") -> "Any":
        # After a red subtest unittest says nothing of the rest of the test, unless that fails, which outweighs this.
        if id(test) in divided:
            divided.remove(id(test))
            report("passed", test)
        session.turn_to("")
        return method(test)

    for name, kind in OUTCOMES.items():
        listen(name, kind)
    wrap(result, "stopTest", stop)
    if hasattr(result, "addSubTest"):
        wrap(result, "addSubTest", record_subtest)


def emit(session: Session, kind: str, test: "Any", **details: str) -> None:
    # Discovery from two folders gives their modules the same names.
    source = getattr(sys.modules.get(type(test).__module__), "__file__", "")
    if kind == "start":
        details["title"] = title_of(test)
    session.emit(kind, test_id(test), source=str(source), **details)


def title_of(test: "Any") -> str:
    try:
        return str(test.shortDescription() or "").strip()
    except Exception:  # noqa: BLE001 - a project's own version must not fail its test
        return ""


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
