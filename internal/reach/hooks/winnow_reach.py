"""Notes which changed files a Python process loads, and whether a changed statement runs.

Only those files are touched: each is compiled with a marker before its changed statements.
It must run on Python 3.6, and imports little so that it stays fast.
"""

import atexit
import builtins
import os
import sys
from _frozen_importlib_external import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
MARKER = "__winnow_reach__"
# Tests replace these with mocks and fake file systems.
_open, _read, _write, _close, _getpid, _stat = os.open, os.read, os.write, os.close, os.getpid, os.stat


def content(path: str) -> bytes:
    descriptor = _open(path, os.O_RDONLY)
    try:
        return b"".join(iter(lambda: _read(descriptor, 1 << 20), b""))
    finally:
        _close(descriptor)


def emit(kind: str, index: int = -1, detail: str = "") -> None:
    try:
        descriptor = _open(os.path.join(HERE, "events"), os.O_WRONLY | os.O_APPEND)
        _write(descriptor, os.fsencode(f"{kind} {index} {detail}\0"))
        _close(descriptor)
    except OSError:
        pass  # the run is over


def tests_ended() -> None:
    """What was read since the last test, as for a coverage report, was not read by a test."""
    with open(os.path.join(HERE, "reported"), "a") as signal:
        signal.write(".")


class Hits(dict):  # type: ignore[type-arg]
    """A marker looks its file up here, which costs next to nothing after the first time."""

    def __missing__(self, index: int) -> None:
        self[index] = None
        emit("executed", index)


class Changed:
    """A changed Python file. The settings give its number, path, module name and changed lines."""

    def __init__(self, index: str, path: str, module: str, lines: str) -> None:
        self.index, self.path, self.module = int(index), path, module
        self.lines = [int(line) for line in lines.split() if line.isdigit()]
        self.absent = [place for place in lines.split() if not place.isdigit()]  # only in a recorded run
        self.seen: set[str] = set()

    def kept(self, side: str) -> "bytes | None":
        try:
            return content(os.path.join(HERE, f"{self.index}.{side}"))
        except OSError:
            return None

    def is_loaded_as(self, name: str, path: str) -> bool:
        """Notes a module with this file's base name, and reports whether it has the changed text."""
        real = os.path.realpath(path)
        kind = "loaded" if real == self.path else ""
        if not kind and ("/" + self.path).endswith(("/" + name.replace(".", "/") + ".py", "/" + name.replace(".", "/") + "/__init__.py")):
            text = content(path)
            if text == self.kept("new"):
                kind = "loaded"  # the command has installed it
            elif name == self.module or text.strip() and text == self.kept("old"):
                kind = "copy"
        if kind and real not in self.seen:
            self.seen.add(real)
            emit(kind, self.index, real)
        return kind == "loaded"

    def mark(self, tree: "Any") -> None:
        Marking(self).block(tree.body, self.lines)

    def compiled(self, path: str) -> "CodeType":
        import marshal

        cache = os.path.join(HERE, f"{self.index}.{sys.implementation.cache_tag}.{sys.flags.optimize}")
        source = content(path)
        try:
            key, code = marshal.loads(content(cache))
        except (OSError, ValueError, EOFError):
            key = None
        if key != (path, source):
            tree: Any = compile(source, path, "exec", 0x400, dont_inherit=True)  # ast.PyCF_ONLY_AST
            self.mark(tree)
            code = compile(tree, path, "exec", dont_inherit=True)
            descriptor = _open(f"{cache}.{_getpid()}", os.O_WRONLY | os.O_CREAT, 0o644)
            _write(descriptor, marshal.dumps(((path, source), code)))
            _close(descriptor)
            os.replace(f"{cache}.{_getpid()}", cache)
        return code  # type: ignore[no-any-return]


class Marking:
    """Puts markers into a syntax tree. It goes by the nodes' names, since importing ast takes long."""

    def __init__(self, file: Changed) -> None:
        self.index = file.index

    def statement(self, text: str, beside: "Any") -> "Any":
        return compile("\n" * (beside.lineno - 1) + text, "", "exec", 0x400).body[0]  # type: ignore[attr-defined]

    def block(self, body: "list[Any]", lines: "list[int]", entered: bool = False) -> None:
        """Marks the statements that hold lines, and with entered the first. A statement ends where the next starts."""
        starts = [min([node.lineno] + [d.lineno for d in getattr(node, "decorator_list", ())]) for node in body]
        marked: list[Any] = []
        for node, start, end in zip(body, starts, starts[1:] + [sys.maxsize]):
            own = [line for line in lines if start <= line < max(end, start + 1)]
            if self.must_lead(node) and not marked or self.is_future(node):
                marked.append(node)
                continue
            if (own and self.inside(node, own)) or entered:
                marked.append(self.statement(f"{MARKER}[{self.index}]", node))
            if own and type(node).__name__ == "Raise" and "SystemExit" in (self.name(node.exc), self.name(getattr(node.exc, "func", None))):
                marked.append(self.statement(f"{MARKER}.exiting()", node))
            marked.append(node)
            entered = False
        body[:] = marked

    @staticmethod
    def name(node: "Any") -> str:
        return getattr(node, "id", "")

    @staticmethod
    def must_lead(node: "Any") -> bool:
        """A docstring has to stay first."""
        return type(node).__name__ == "Expr" and type(node.value).__name__ in ("Str", "Constant")

    @staticmethod
    def is_future(node: "Any") -> bool:
        return type(node).__name__ == "ImportFrom" and node.module == "__future__"

    def inside(self, node: "Any", lines: "list[int]") -> bool:
        """Marks the blocks of a statement, and reports whether its own first part holds one of the lines."""
        clauses = [c for name in ("handlers", "cases") for c in getattr(node, name, ())]
        blocks = [(getattr(c, "pattern", c).lineno, c.body) for c in clauses]
        for name in ("body", "orelse", "finalbody"):
            if isinstance(getattr(node, name, None), list) and getattr(node, name):
                first = getattr(node, name)[0]
                blocks.append((min([first.lineno] + [d.lineno for d in getattr(first, "decorator_list", ())]), getattr(node, name)))
        blocks.sort(key=lambda block: block[0])
        header = not blocks or any(line < blocks[0][0] or line == node.lineno for line in lines)
        function = type(node).__name__.endswith("FunctionDef")  # defining it runs none of it
        for (start, body), end in zip(blocks, [block[0] for block in blocks[1:]] + [sys.maxsize]):
            own = [line for line in lines if start <= line < end]
            clause = any(line < body[0].lineno for line in own) and any(c.body is body for c in clauses)
            if own or function and header:
                self.block(body, own, clause or function and header)
        return header and not function


def get_code(loader: "Any", name: str) -> "Any":
    for file in BY_NAME.get(os.path.basename(loader.path), ()):
        try:
            if file.is_loaded_as(name, loader.path):
                if not RECORDING:
                    watch_exits(loader.path)
                if type(loader).source_to_code is SourceFileLoader.source_to_code:
                    return file.compiled(loader.path)
        except Exception:  # noqa: BLE001, S110
            pass  # Python reports a broken file itself
    return plain_get_code(loader, name)


class Exit:
    """The last time that the process was told to end."""

    watched: "set[str]" = set()  # noqa: RUF012
    early = ""
    script: "FrameType | None" = None


def watch_exits(path: str) -> None:
    if not Exit.watched:
        for owner, name in ((sys, "exit"), (os, "_exit"), (builtins, "exit"), (builtins, "quit")):
            if hasattr(owner, name):
                setattr(owner, name, noting(getattr(owner, name), name == "_exit"))
    Exit.watched.add(path)


def noting(end: "Any", at_once: bool) -> "Any":
    def noted(*args: "Any") -> "Any":
        exiting()
        if args and args[0]:
            Exit.early = ""  # a failing status hides nothing
        if at_once and Exit.early and _getpid() == PID:
            emit("exit", -1, Exit.early)
        return end(*args)

    return noted


def exiting() -> None:
    """Notes an exit from changed code at a point where the main script still has work to do."""
    frame: FrameType | None = sys._getframe(1)
    changed, unfinished = "", False
    while frame is not None:
        if frame.f_globals.get("__name__") == "__main__" and frame.f_code.co_filename not in Exit.watched:
            Exit.script, unfinished = frame, unfinished or not only_returns(frame, frame.f_lasti + 1)
        elif frame.f_code.co_filename in Exit.watched:
            changed = changed or f"{frame.f_code.co_filename}:{frame.f_lineno}"
        frame = frame.f_back
    script = Exit.script.f_code.co_filename if Exit.script else ""
    Exit.early = f"{os.path.realpath(script) if os.path.exists(script) else ''}\t{changed}" if unfinished and changed else ""


def only_returns(frame: "FrameType", start: int) -> bool:
    import dis

    for instruction in dis.get_instructions(frame.f_code):
        if instruction.offset >= start and instruction.opname not in ("POP_TOP", "LOAD_CONST", "NOP", "JUMP_FORWARD"):
            return instruction.opname.startswith("RETURN")
    return True


def finish() -> None:
    """Notes what other loaders have loaded, such as pytest's, and the compiled libraries."""
    if Exit.early and Exit.script is not None and not only_returns(Exit.script, Exit.script.f_lasti):
        emit("exit", -1, Exit.early)
    for name, module in list(sys.modules.items()):
        try:
            path = object.__getattribute__(module, "__dict__")["__file__"]  # which wakes no lazy module
            for file in BY_NAME.get(os.path.basename(path), ()):
                if file.is_loaded_as(name, path):
                    emit("imported", file.index)  # Python forgets a module that raised
        except Exception:  # noqa: BLE001, S112
            continue
    if NATIVE and os.path.exists("/proc/self/maps"):
        for path in {line.partition(" /")[2] for line in os.fsdecode(content("/proc/self/maps")).splitlines()}:
            if ".so" in path and os.path.exists("/" + path):
                emit("library", -1, f"{_stat('/' + path).st_mtime * 1000:.0f} /{path}")


def trace_script(file: Changed) -> None:
    """No loader reads the main script, so its lines are traced until a changed one runs."""

    def trace(frame: "FrameType", event: str, _: "Any") -> "Any":
        if frame.f_globals.get("__name__") != "__main__":
            return None
        if event == "line" and frame.f_lineno in file.lines:
            sys.settrace(None)
            return HITS[file.index]
        return trace

    file.is_loaded_as("__main__", file.path)
    sys.settrace(trace)


PID, HITS = _getpid(), Hits()
HITS.exiting = exiting  # type: ignore[attr-defined]
_flags, *_fields = os.fsdecode(content(os.path.join(HERE, "python-files"))).split("\0")
NATIVE, RECORDING = (flag == "true" for flag in _flags.split())
BY_NAME: "dict[str, list[Changed]]" = {}
for _at in range(0, len(_fields) - 3, 4):
    _file = Changed(*_fields[_at : _at + 4])
    BY_NAME.setdefault(os.path.basename(_file.path), []).append(_file)
    if os.path.realpath(getattr(sys, "argv", [""])[0]) == _file.path:
        if RECORDING:
            emit("load", _file.index, f"{PID} 0")
        else:
            trace_script(_file)

setattr(builtins, MARKER, HITS)
plain_get_code = SourceFileLoader.get_code
SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]
atexit.register(finish)
emit("python")
if RECORDING:
    __import__("winnow_usage")
