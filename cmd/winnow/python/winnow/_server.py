"""One server process and its pipes, none of which ever blocks."""

from __future__ import annotations

import contextlib
import logging
import os
import select
import subprocess
from collections import deque
from collections.abc import Sequence

from winnow import _forks

log = logging.getLogger("winnow")

CHUNK = 1 << 16
KEPT_STDERR = 4000
# How long a server has to remove its sandboxes before it is killed.
GRACE_SECONDS = 30


class Server:
    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        with _forks.lock:
            # In a session of its own, it outlives a Ctrl-C that the program catches.
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True)
            assert process.stdin and process.stdout and process.stderr
            self._pipes = self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
            _forks.private.update(self._pipes)
        for end in self._pipes:
            os.set_blocking(end.fileno(), False)
        self._process = process
        self._unsent: deque[memoryview] = deque()
        self._partial = b""
        self._said = b""

    def send(self, line: bytes) -> None:
        self._unsent.append(memoryview(line))

    def exchange(self, alarm: int) -> list[bytes] | None:
        """Waits for a pipe or for `alarm`, and returns the lines that arrived, or None once the server has ended."""
        poll = select.poll()
        poll.register(alarm, select.POLLIN)
        poll.register(self._stdout, select.POLLIN)
        if not self._stderr.closed:
            poll.register(self._stderr, select.POLLIN)
        if self._unsent:
            poll.register(self._stdin, select.POLLOUT)
        poll.poll()
        self._write()
        self._read_stderr()
        data = self._stdout.read(CHUNK)
        if data == b"":
            return None
        *lines, self._partial = (self._partial + (data or b"")).split(b"\n")
        return lines

    def end(self, *, interrupt: bool) -> str:
        """Waits for the process to go, and says how it went."""
        _forks.close(self._stdin)
        if interrupt:
            self._process.terminate()
        for _ in range(GRACE_SECONDS * 10):
            self._read_stderr()
            while self._stdout.read(CHUNK):
                pass
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(0.1)
                break
        self._process.kill()
        status = self._process.wait()
        self._read_stderr()
        _forks.close(*self._pipes)
        ending = f"signal {-status}" if status < 0 else f"exit status {status}"
        return f"{ending}: {self._said.decode(errors='replace').strip()}".removesuffix(": ")

    def _write(self) -> None:
        try:
            while self._unsent:
                written = os.write(self._stdin.fileno(), self._unsent[0])
                self._unsent[0] = self._unsent[0][written:]
                if not self._unsent[0]:
                    self._unsent.popleft()
        except BlockingIOError:
            pass
        except BrokenPipeError:  # it has died, as the end of its output will show
            self._unsent.clear()

    def _read_stderr(self) -> None:
        # A read gives None while the pipe is empty, and b"" at its end.
        while not self._stderr.closed and (data := self._stderr.read(CHUNK)) is not None:
            if data:
                log.info("%s", data.decode(errors="replace").rstrip())
                self._said = (self._said + data)[-KEPT_STDERR:]
            else:
                _forks.close(self._stderr)
