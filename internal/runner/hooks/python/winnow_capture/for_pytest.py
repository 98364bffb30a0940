"""Adds a reporting plugin to the outermost pytest run."""

import os
import sys
from collections.abc import Generator, Iterator
from typing import Any

import pluggy

from .session import WARM, Session, label, wrap

hookimpl = pluggy.HookimplMarker("pytest")
NO_TESTS_COLLECTED = 5
MAX_ERROR = 4000
# All that pytest says of an expected failure that passed, under its own mark and under unittest's.
UNEXPECTED = ("[XPASS(strict)]", "Unexpected success", "Failed: Unexpected success")


def patch_config(module: Any) -> None:
    def construct(method: Any, config: Any, *args: Any, **kwargs: Any) -> None:
        method(config, *args, **kwargs)
        session = Session.claim("pytest")
        if session is None:
            return
        config.add_cleanup(session.end)
        if session.vigil:
            session.vigil.plugins = lambda: hook_functions(config.pluginmanager.hook)
        config.pluginmanager.register(Reporter(session), "winnow-reporter")
        if "winnow_usage" in sys.modules:
            config.pluginmanager.register(Turns(session), "winnow-turns")
        if session.only or WARM in sys.modules:
            spec = getattr(config.pluginmanager.hook.pytest_ignore_collect, "spec", None)
            modern = "collection_path" in getattr(spec, "argnames", ())
            narrower = Narrower(session) if modern else OldNarrower(session)
            config.pluginmanager.register(narrower, "winnow-narrower")

    wrap(module.Config, "__init__", construct)


def hook_functions(relay: Any) -> "list[Any]":
    callers = [caller for caller in vars(relay).values() if hasattr(caller, "get_hookimpls")]
    return [implementation.function for caller in callers for implementation in caller.get_hookimpls()]


class Reporter:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.outcomes: dict[str, str] = {}
        self.grouped = False

    def test_id(self, nodeid: str) -> str:
        # xdist's loadgroup mode appends "@group".
        if self.grouped and nodeid.rfind("@") > max(nodeid.rfind("]"), nodeid.rfind("::")):
            return nodeid.rpartition("@")[0]
        return nodeid

    @hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self) -> "Generator[None, Any, None]":
        if self.session.vigil:
            self.session.vigil.look()  # pytest's own plugins are loaded by now
        outcome = yield
        if outcome.excinfo:
            self.session.cut = True
            error = outcome.excinfo[1]
            path = getattr(error, "path", None)
            if path:
                cause = getattr(error, "cause", None) or getattr(error, "excinfo", (None, error))[1]
                self.session.emit("broken", os.path.relpath(str(path)), error=f"{type(cause).__name__}: {cause}")

    def pytest_sessionstart(self, session: Any) -> None:
        config = session.config
        self.session.enter(str(getattr(config, "rootpath", None) or config.rootdir))
        self.grouped = getattr(config.option, "dist", "") == "loadgroup"
        paths = [str(arg).partition("::")[0] for arg in config.args]
        if paths and all(self.session.is_foreign(path) for path in paths):
            self.session.emit("foreign")

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.session.emit("broken", report.nodeid or ".", error=str(report.longrepr)[-MAX_ERROR:])

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.session.emit("start", self.test_id(nodeid))

    @hookimpl(hookwrapper=True)
    def pytest_runtest_logreport(self, report: Any) -> "Iterator[None]":
        self.record(report)  # before any other plugin counts it
        yield

    def record(self, report: Any) -> None:
        test = self.test_id(report.nodeid)
        if hasattr(report, "context"):
            self.session.emit(report.outcome, test, subtest=label(report.context.msg, report.context.kwargs))
        elif report.failed and str(report.longrepr).lstrip("E ").startswith(UNEXPECTED):
            self.outcomes[test] = "xpassed"
            if self.session.lenient:
                report.outcome, report.longrepr = "passed", None
        elif report.failed:
            self.outcomes[test] = "failed"
            self.session.emit("failed", test)
        elif self.outcomes.get(test) == "failed":
            pass
        elif report.skipped:
            self.outcomes[test] = "xfailed" if hasattr(report, "wasxfail") else "skipped"
        elif report.passed and report.when == "call":
            self.outcomes[test] = "passed"
            if hasattr(report, "wasxfail"):
                self.session.emit("unexpected", test)
        # No call was reported if only fixtures ran, as under --setup-only.
        if report.when == "teardown" and report.outcome != "rerun":
            self.session.emit(self.outcomes.pop(test, "skipped"), test)

    def pytest_internalerror(self) -> None:
        self.session.cut = True

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        # "Interrupted" is pytest's own stop after collection errors or too many failures.
        if excinfo.typename != "Interrupted":
            self.session.cut = True

    @hookimpl(optionalhook=True)
    def pytest_testnodedown(self, error: Any) -> None:
        if error:
            self.session.cut = True


class Turns:
    """Tells a recorded run whose turn it is."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.running = ""

    @hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> "Iterator[None]":
        self.running = item.nodeid
        self.session.turn_to(self.running)
        yield
        self.session.turn_to("")

    @hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> "Iterator[None]":
        # A wider fixture serves later tests too.
        running = self.running
        if fixturedef.scope != "function":
            self.running = ""
        self.session.turn_to(self.running)
        yield
        self.running = running
        self.session.turn_to(running)


class Narrower:
    """Collects only the files that hold the wanted tests, and runs only those tests."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.names = {""}

    @hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> "Iterator[None]":
        # xdist's workers would collect without this plugin.
        if hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []
        yield

    def ignores(self, path: str) -> Any:
        name = os.path.basename(path)
        unwanted = name not in self.names and name != "__init__.py" and os.path.isfile(path)
        # An id has no file part if that file lies outside pytest's root.
        return True if unwanted and "" not in self.names else None

    @hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> Any:
        return self.ignores(str(collection_path))

    @hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> Any:
        if WARM in sys.modules:
            sys.modules[WARM].serve()  # from here on, runs differ
        self.names = {os.path.basename(file) for file in self.session.only_files()} or {""}
        # pytest never ignores a file that its arguments name.
        args = session.config.args
        kept = [arg for arg in args if not self.ignores(str(arg).partition("::")[0])]
        if args and not kept:
            session.items = []
            return True
        session.config.args = kept
        return None

    @hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: "list[Any]") -> None:
        items[:] = [item for item in items if self.session.wants(item.nodeid)]
        if WARM in sys.modules:
            sys.modules[WARM].loaded()

    def pytest_sessionfinish(self, session: Any) -> None:
        # The wanted tests may belong to the next command of an && list.
        if session.exitstatus == NO_TESTS_COLLECTED and self.session.only:
            session.exitstatus = 0


class OldNarrower(Narrower):
    """For pytest before 7, which names the hook's argument differently."""

    @hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, path: Any) -> Any:
        return self.ignores(str(path))
