"""Notes which tests run some functions, or read their files. usage.go describes the events.

winnow_reach loads this for a recorded run. A file's lines are then those on which the functions start.
"""

import builtins
import os
import sys

import winnow_absent
import winnow_reach as reach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

SPAWNS = frozenset(("subprocess.Popen", "os.system", "os.exec", "os.spawn"))
FIXTURES = frozenset(("pytest_fixture_setup", "setUpClass", "setUpModule"))
_getpid, _realpath = os.getpid, os.path.realpath


def emit(kind: str, index: int = -1, detail: object = "") -> None:
    reach.emit(kind, index, f"{_getpid()} {detail}")


def callers() -> "list[FrameType]":
    frames = [sys._getframe(2)]
    while frames[-1].f_back is not None:
        frames.append(frames[-1].f_back)
    return frames


def importing(frames: "list[FrameType]") -> bool:
    """A module outlasts the test that happens to import it."""
    return any(frame.f_code.co_name == "_find_and_load" for frame in frames)


class Uses(dict):  # type: ignore[type-arg]
    """The files and places that the present test has touched."""

    test = ""
    begun = False

    def __missing__(self, place: "tuple[int, int | str]") -> None:
        self[place] = None
        emit("load" if importing(callers()) else "ran", *place)

    def listen(self, index: int, places: "list[str]") -> None:
        """Is called by a module to which some change adds names."""
        scope = sys._getframe(1).f_globals
        for place in places:
            # If a test loads the module, an addition that raises would fail the later ones that do too.
            if self.test or not winnow_absent.listen(scope, place, lambda place=place: self[index, place]):  # type: ignore[misc]
                emit("load", index, place)


def turn_to(test: str) -> None:
    """Books what follows to a test, or with "" to all of them."""
    if test == USES.test:
        return
    if USES.test:
        emit("end", detail=USES.test)
    USES.test = test
    if test:
        USES.begun = True
        emit("begin", detail=test)
    USES.clear()


def functions(node: "Any") -> "list[Any]":
    """Lists the outermost ones."""
    if type(node).__name__.endswith("FunctionDef"):
        return [node]
    parts = [part for name in ("body", "handlers", "cases", "orelse", "finalbody") for part in getattr(node, name, ())]
    return [function for part in parts for function in functions(part)]


def mark(file: reach.Changed, tree: "Any") -> None:
    marking, outermost = reach.Marking(file), functions(tree)
    for line in file.lines:
        # Before Python 3.8 a function starts at its decorators.
        body = max((f for f in outermost if f.lineno <= line), key=lambda f: f.lineno).body
        body.insert(marking.must_lead(body[0]), marking.statement(f"{reach.MARKER}[{file.index}, {line}]", body[0]))
    if file.absent:
        mark_absent(file, tree.body)


def mark_absent(file: reach.Changed, body: "list[Any]") -> None:
    """Listens from when a name could first be asked for, and again at the end, when all that the module binds is known."""
    marking = reach.Marking(file)

    def insert(at: int, prefix: str) -> None:
        places = [place for place in file.absent if place.startswith(prefix)]
        if places:
            body.insert(at, marking.statement(f"{reach.MARKER}.listen({file.index}, {places})", body[max(at - 1, 0)]))

    insert(len(body), "")
    for at, node in reversed(list(enumerate(body))):
        if type(node).__name__ == "ClassDef":
            insert(at + 1, f"member:{node.name}:")
    insert(marking.must_lead(body[0]) + sum(map(marking.is_future, body)), "name:")


def compiled(file: reach.Changed, path: str) -> "Any":
    try:
        code = plain_compiled(file, path)
    except Exception:
        emit("load", file.index, 0)
        raise
    emit("marked", file.index)
    return code


def audit(event: str, args: "tuple[Any, ...]") -> None:
    """Hears of other loaders, such as pytest's, of tests that read the source, and of programs that may do either."""
    if event == "open" and isinstance(args[0], (str, os.PathLike)):
        path = str(args[0])
        folder, _, name = path.rpartition("/")
        for file in reach.BY_NAME.get(name.partition(".")[0] + ".py", ()):
            source = folder[: -len("__pycache__")] + os.path.basename(file.path) if name.endswith(".pyc") else path
            frames = callers()
            if frames[0].f_globals is vars(reach) or _realpath(source) != file.path:
                continue
            if importing(frames):
                emit("load", file.index, 0)
            elif USES.test or not USES.begun:  # later, between tests, it is read for a report
                emit("ran", file.index, 0)
    elif event in SPAWNS:
        shared = not USES.test and any(frame.f_code.co_name in FIXTURES for frame in callers())
        emit("provide" if shared else "spawn")


USES = Uses()
setattr(builtins, reach.MARKER, USES)
plain_compiled = reach.Changed.compiled
reach.Changed.compiled, reach.Changed.mark = compiled, mark  # type: ignore[assignment,method-assign]
if hasattr(sys, "addaudithook"):
    sys.addaudithook(audit)
emit("born")
