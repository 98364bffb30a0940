"""Stops a runner just before it could depend on a candidate, and forks each run from there. warm.go is the other end.

A run may write only in folders that are emptied after it, so nothing passes to the next.
"""

import errno
import gc
import os
import stat
import sys
from _frozen_importlib_external import SourceFileLoader

from . import session

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446  # Landlock's system calls
FILE_WRITES, ALL_WRITES = 0x4002, 0x7FF2  # its rights, as of version 3
SET_CHILD_SUBREAPER, SET_NO_NEW_PRIVS = 36, 38
DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts")
SPAWNS = frozenset(("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"))
# The writes that Landlock lets through, and whether the event ends with the descriptor of a folder.
METADATA = {"os.chmod": True, "os.chown": True, "os.utime": True, "os.setxattr": False, "os.removexattr": False}


class Waiting:
    """The process has not forked yet."""

    root = ""
    stems: "frozenset[str]" = frozenset()  # of the files that candidates change
    inherited: "tuple[os.stat_result, ...]" = ()
    get_code = SourceFileLoader.get_code


class Forked:
    """The process is a run."""

    writable: "tuple[str, ...]" = ()
    threshold = 0  # the collector's own


def stem_of(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def arm(order: str) -> None:
    with open(order, "rb") as file:
        root, *paths = os.fsdecode(file.read()).split("\0")
    os.remove(order)  # so that no program that this one starts takes it
    if not hasattr(sys, "addaudithook") or not os.path.isdir("/proc/self/fd"):
        os._exit(1)
    Waiting.inherited = tuple(open_files().values())
    Waiting.root, Waiting.stems = os.path.realpath(root) + os.sep, frozenset(map(stem_of, paths))
    SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]
    sys.addaudithook(audit)


def is_changed(path: str) -> bool:
    """Going by the stem takes in a file's bytecode too."""
    return stem_of(path) in Waiting.stems and os.path.realpath(path).startswith(Waiting.root)


def get_code(loader: "Any", name: str) -> "Any":
    if not is_changed(loader.path):
        return Waiting.get_code(loader, name)
    serve()
    return loader.get_code(name)  # which the run's own hooks may have replaced


def audit(event: str, args: "tuple[Any, ...]") -> None:
    if Waiting.root:
        opens = event == "open" and not isinstance(args[0], int) and is_changed(os.fsdecode(args[0]))
        if opens or event in SPAWNS and called_by_project():  # nothing tells which files a program opens
            serve()
    elif event in METADATA and Forked.writable:
        refuse_outside(args[0], args[-1] if METADATA[event] else -1)


def called_by_project() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        file = frame.f_code.co_filename
        if os.path.isabs(file) and os.path.realpath(file).startswith(Waiting.root):
            return True
        frame = frame.f_back
    return False


def refuse_outside(file: "Any", folder: int) -> None:
    path = f"/proc/self/fd/{file}" if isinstance(file, int) else os.fsdecode(file)
    if folder >= 0:
        path = os.path.join(f"/proc/self/fd/{folder}", path)
    if not (os.path.realpath(path) + os.sep).startswith(Forked.writable):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), file)


def serve() -> None:
    """Returns only in a forked run. On any doubt the process ends, and the runs start cold."""
    if not Waiting.root:
        return
    Waiting.root, Waiting.stems = "", frozenset()
    if SourceFileLoader.get_code is get_code:
        SourceFileLoader.get_code = Waiting.get_code  # type: ignore[method-assign]
    try:
        Server().fork_runs()
    except BaseException:  # noqa: BLE001
        os._exit(1)


class Server:
    def __init__(self) -> None:
        import ctypes

        self.libc = ctypes.CDLL(None)
        self.long = ctypes.c_long
        self.temp = os.environ["TMPDIR"]
        self.files = shared_files()
        if len(os.listdir("/proc/self/task")) > 1 or os.listdir(self.temp) or has_children():
            raise OSError("a fork would lose a thread, or share a temporary file or a process")
        if self.call(self.libc.syscall, CREATE_RULESET, 0, 0, 1) < 3:
            raise OSError("this kernel cannot keep a run from writing")
        self.call(self.libc.prctl, SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        gc.freeze()  # or each run's collector would copy every page

    def call(self, function: "Any", *args: "int | bytes") -> int:
        result: int = function(*(self.long(arg) if isinstance(arg, int) else arg for arg in args))
        if result < 0:
            raise OSError("the kernel refused")
        return result

    def fork_runs(self) -> None:
        import shutil

        requests, replies = (os.path.join(session.HOOKS, name) for name in ("requests", "replies"))
        with open(requests, "rb", 0) as asked, open(replies, "wb", 0) as told:
            told.write(b"0\n")
            while True:
                scratch, reports, reach = os.fsdecode(asked.readline()[:-1]).split("\0")
                run = os.fork()
                if not run:
                    break
                status = os.waitpid(run, 0)[1]
                if has_children() or not os.WIFEXITED(status):
                    raise OSError("the run has left a process, or was killed")
                told.write(b"%d\n" % os.WEXITSTATUS(status))
                for entry in os.scandir(self.temp):
                    (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.remove)(entry.path)
        for descriptor in self.files:
            own_copy(descriptor, self.temp)
        self.confine(scratch)
        listen(reports, reach)
        Forked.threshold = gc.get_threshold()[0]
        gc.set_threshold(0)  # until the tests are loaded

    def confine(self, scratch: str) -> None:
        import struct

        ruleset = self.call(self.libc.syscall, CREATE_RULESET, struct.pack("=Q", ALL_WRITES), 8, 0)
        for path in filter(os.path.exists, (self.temp, scratch, *DEVICES)):
            place = os.open(path, os.O_PATH)
            rights = ALL_WRITES if os.path.isdir(path) else FILE_WRITES
            self.call(self.libc.syscall, ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, place), 0)
            os.close(place)
        self.call(self.libc.prctl, SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        self.call(self.libc.syscall, RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
        Forked.writable = tuple(os.path.realpath(path) + os.sep for path in (self.temp, scratch))


def loaded() -> None:
    """What imports have made lasts to the end, so the collector is spared looking through it, there and before."""
    gc.freeze()
    if gc.get_threshold()[0] == 0:  # or the project has chosen
        gc.set_threshold(Forked.threshold)


def has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def open_files() -> "dict[int, os.stat_result]":
    files = {}
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        try:
            files[descriptor] = os.fstat(descriptor)
        except OSError:
            continue  # it was the listing's own
    return files


def shared_files() -> "list[int]":
    """Lists the open files that each run needs a copy of: nameless ones, such as those that capture output."""
    files = []
    for descriptor, found in open_files().items():
        if stat.S_ISCHR(found.st_mode) or any(os.path.samestat(found, other) for other in Waiting.inherited):
            continue
        if not stat.S_ISREG(found.st_mode) or found.st_nlink:
            raise OSError("runs would share a file or a connection")
        files.append(descriptor)
    return files


COPIES: "dict[int, int]" = {}


def own_copy(descriptor: int, folder: str) -> None:
    """Descriptors of one file stay so."""
    found, inherited = os.fstat(descriptor), os.get_inheritable(descriptor)
    if found.st_ino in COPIES:
        os.dup2(COPIES[found.st_ino], descriptor, inherited)
        return
    name = os.path.join(folder, "copy")
    copy = os.open(name, os.O_RDWR | os.O_CREAT)
    os.remove(name)
    os.write(copy, os.pread(descriptor, found.st_size, 0))
    os.lseek(copy, os.lseek(descriptor, 0, os.SEEK_CUR), os.SEEK_SET)
    COPIES[found.st_ino] = os.dup2(copy, descriptor, inherited)
    os.close(copy)


def listen(reports: str, reach: str) -> None:
    """Gives a forked run what a cold one has from its start."""
    import importlib

    importlib.invalidate_caches()
    session.Session.report_to(reports)
    if reach:
        os.environ["WINNOW_REACH"] = reach
        sys.path.insert(0, os.path.dirname(reach))
        __import__("winnow_reach")
        del sys.path[0]
