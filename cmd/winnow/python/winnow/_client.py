"""The client that programs hold."""

from __future__ import annotations

import asyncio
import os
import weakref
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from typing import Union

from winnow import _forks
from winnow._binary import find_binary
from winnow._dispatcher import Call, Dispatcher
from winnow._request import Task, describe
from winnow._result import Result

Path = Union[str, "os.PathLike[str]"]


class Client:
    """Scores patches through one `winnow reward --serve`, which starts at the first call.

    Threads and event loops may share it. In another process, by fork or by pickle, it starts a server of its own.
    The options are the command's flags. `tasks` is `--task`, and `args` holds any others.
    """

    def __init__(
        self,
        *,
        repo: Path | None = None,
        repos: Path | None = None,
        engine: str | None = None,
        test_cmd: str | None = None,
        envs: Path | None = None,
        tasks: Path | None = None,
        jobs: int | None = None,
        timeout: float | None = None,
        warm_tasks: int | None = None,
        report: str | None = None,
        pass_env: Iterable[str] = (),
        args: Iterable[str] = (),
        binary: Path | None = None,
    ) -> None:
        flags = {
            "repo": _absolute(repo),
            "repos": _absolute(repos),
            "engine": engine,
            "test-cmd": test_cmd,
            "envs": _absolute(envs),
            "task": _absolute(tasks),
            "jobs": jobs,
            "timeout": timeout,
            "warm-tasks": warm_tasks,
            "report": report,
        }
        self._args = (
            *(f"--{name}={value}" for name, value in flags.items() if value is not None),
            *(f"--pass-env={name}" for name in _words(pass_env)),
            *_words(args),
        )
        name = None if binary is None else os.fspath(binary)
        self._binary = _absolute(name) if name and os.sep in name else name
        self._dispatcher: Dispatcher | None = None

    def submit(
        self, task: Task, patch: str, *, repo: Path | None = None, test_cmd: str | None = None
    ) -> Future[Result]:
        """Starts scoring a patch, in any notation. `repo` and `test_cmd` replace the client's for this call."""
        if not isinstance(patch, str):
            raise TypeError(f"a patch is a str, not {type(patch).__name__}")
        call = Call(describe(task, repo=_absolute(repo), test_cmd=test_cmd), patch, self)
        with _forks.lock:
            while not (self._dispatcher and self._dispatcher.accept(call)):
                self._dispatcher = Dispatcher(partial(_command, self._binary, self._args))
                weakref.finalize(self, self._dispatcher.stop)
        return call.future

    def score(self, task: Task, patch: str, *, repo: Path | None = None, test_cmd: str | None = None) -> Result:
        """Is `submit`, and waits for the result."""
        return self.submit(task, patch, repo=repo, test_cmd=test_cmd).result()

    async def score_async(
        self, task: Task, patch: str, *, repo: Path | None = None, test_cmd: str | None = None
    ) -> Result:
        """Is `score` for an event loop."""
        return await asyncio.wrap_future(self.submit(task, patch, repo=repo, test_cmd=test_cmd))

    def close(self) -> None:
        """Ends the server. Unanswered calls raise ServerError, and a later call starts another server."""
        if self._dispatcher:
            self._dispatcher.close()

    def __enter__(self) -> Client:  # noqa: PYI034 - Self needs Python 3.11
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        # A process pool pickles its function for every call. The copies must share one warm server.
        return _restore, (self._binary, self._args)


_shared: dict[tuple[str | None, tuple[str, ...]], Client] = {}


def shared(client: Client) -> Client:
    """Returns the one lasting client of this process that has the same options."""
    return _shared.setdefault((client._binary, client._args), client)


def _restore(binary: str | None, args: tuple[str, ...]) -> Client:
    return shared(Client(binary=binary, args=args))


def _command(binary: str | None, args: tuple[str, ...]) -> list[str]:
    return [binary or find_binary(), "reward", "--serve", *args]


def _absolute(path: Path | None) -> str | None:
    """The server may start after the program has changed its directory."""
    return None if path is None else os.path.abspath(path)


def _words(words: Iterable[str]) -> Iterable[str]:
    return [words] if isinstance(words, str) else words
