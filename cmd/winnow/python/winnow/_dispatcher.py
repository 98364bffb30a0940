"""The thread that gets each call an answer, through as many servers as that takes."""

from __future__ import annotations

import atexit
import contextlib
import itertools
import json
import os
import select
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass, field
from typing import Any

from winnow import _forks
from winnow._errors import Error, RequestError, ServerError
from winnow._request import encode
from winnow._result import Result, Tests, read_result
from winnow._server import Server, log

# Any answer to this, even a refusal, shows that the server has accepted its flags.
GREETING = b'{"id": 0}\n'
MAX_STARTS = 3
# A call that has seen this many servers die runs alone, so that the next death names its cause.
ALONE_AFTER = 2

_numbers = itertools.count(1)


@dataclass
class Call:
    fields: dict[str, Any]
    patch: str
    client: object  # keeps it from being collected, and so closed, before the answer
    future: Future[Result] = field(default_factory=Future)
    deaths: int = 0
    # Set once the patch cannot be run. A control is sent in its place, to tell its fault from the task's.
    fault: str = ""

    def line(self, number: int) -> bytes | None:
        if not self.fault:
            if line := encode(number, self.fields, self.patch):
                return line
            self.fault = "the patch is too long to send"
        reference = self.fields.get("task", {}).get("patch")
        return encode(number, self.fields, reference if isinstance(reference, str) else "")

    def settle(self, outcome: Result | Error) -> None:
        if self.fault and isinstance(outcome, Result) and outcome.status != "unjudged":
            outcome = Result(
                "failed",
                0.0,
                self.fault,
                outcome.instance_id,
                fail_to_pass=Tests(total=outcome.fail_to_pass.total),
                pass_to_pass=Tests(total=outcome.pass_to_pass.total),
            )
        with contextlib.suppress(InvalidStateError):  # the caller has cancelled it
            if isinstance(outcome, Result):
                self.future.set_result(outcome)
            else:
                self.future.set_exception(outcome)


class Dispatcher:
    """Other threads only add to the inbox and ring. Everything else belongs to this one's thread."""

    def __init__(self, command: Callable[[], Sequence[str]]) -> None:
        self._command = command
        self._pid = os.getpid()
        self._inbox: list[Call] = []
        self._stopping = False
        self._waiting: list[Call] = []
        self._sent: dict[int, Call] = {}
        self._server: Server | None = None
        self._ready = False
        self._starts = 0
        with _forks.lock:
            alarm, bell = os.pipe()
            self._alarm, self._bell = open(alarm, "rb", 0), open(bell, "wb", 0)  # noqa: SIM115
            _forks.private.update([self._alarm, self._bell])
        os.set_blocking(alarm, False)
        os.set_blocking(bell, False)
        self._thread = threading.Thread(target=self._run, name="winnow", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def accept(self, call: Call) -> bool:
        """Returns False if it has stopped, or belongs to the process that this one was forked from."""
        with _forks.lock:
            if self._stopping or self._pid != os.getpid():
                return False
            self._inbox.append(call)
            self._bell.write(b"!")
            return True

    def stop(self) -> None:
        with _forks.lock:
            self._stopping = True
            if not self._bell.closed:
                self._bell.write(b"!")

    def close(self) -> None:
        self.stop()
        if self._pid == os.getpid() and threading.current_thread() is not self._thread:
            self._thread.join()

    def _run(self) -> None:
        failure = ServerError("the client was closed")
        try:
            while not self._stopping:
                self._step()
        except Exception as error:  # noqa: BLE001 - whatever it is, no caller may be left waiting
            failure = ServerError(str(error))
            failure.__cause__ = error
        self.stop()
        try:
            if self._server:
                self._server.end(interrupt=bool(self._sent))
        finally:
            _forks.close(self._alarm, self._bell)
            atexit.unregister(self.close)
            for call in [*self._sent.values(), *self._waiting, *self._inbox]:
                call.settle(failure)
            self._sent, self._waiting, self._inbox = {}, [], []

    def _step(self) -> None:
        self._alarm.read(1 << 16)
        with _forks.lock:
            if self._stopping:
                return
            self._waiting += self._inbox
            self._inbox = []
        if self._ready:
            self._send()
        elif self._waiting and not self._server:
            self._starts += 1
            self._server = Server(self._command())
            self._server.send(GREETING)
        if not self._server:
            poll = select.poll()
            poll.register(self._alarm, select.POLLIN)
            poll.poll()
            return
        lines = self._server.exchange(self._alarm.fileno())
        if lines is None:
            server, self._server = self._server, None
            self._recover(server.end(interrupt=False))
        for line in lines or ():
            self._receive(json.loads(line))

    def _send(self) -> None:
        assert self._server
        while self._waiting:
            call = self._waiting[0]
            if self._sent and max(call.deaths, next(iter(self._sent.values())).deaths) >= ALONE_AFTER:
                return
            if not call.future.cancelled():
                number = next(_numbers)
                if line := call.line(number):
                    self._sent[number] = call
                    self._server.send(line)
                else:
                    call.settle(RequestError("the task is too long to send"))
            del self._waiting[0]

    def _receive(self, answer: dict[str, Any]) -> None:
        if answer["id"] == 0:
            self._ready, self._starts = True, 0
        elif answer["id"] in self._sent:
            outcome = RequestError(answer["error"]) if "error" in answer else read_result(answer)
            self._sent.pop(answer["id"]).settle(outcome)
        else:
            raise ServerError(f"winnow answered no known request: {answer}")

    def _recover(self, ending: str) -> None:
        if not self._ready:
            if self._starts >= MAX_STARTS:
                raise ServerError(f"winnow did not start: {ending}")
            return
        log.warning("winnow died with %d calls unanswered: %s", len(self._sent), ending)
        lost, self._sent, self._ready = list(self._sent.values()), {}, False
        for call in lost:
            call.deaths += 1
        if lost and lost[0].deaths > ALONE_AFTER:
            for other in self._waiting:  # the cause is found, so they may run together again
                other.deaths = 0
            if lost[0].fault:
                lost.pop().settle(ServerError(f"winnow keeps dying on this task: {ending}"))
            else:
                lost[0].fault = f"the patch keeps ending the server: {ending}"
        self._waiting[:0] = lost
