"""Keeps a forked child from holding its parent's pipes, which would keep the parent's server alive."""

from __future__ import annotations

import os
import threading
from typing import IO

# No fork happens while this is held, so a child never sees a pipe or a client half made.
lock = threading.RLock()
# A child closes these. They are unbuffered, so closing one writes nothing.
private: set[IO[bytes]] = set()


def close(*pipes: IO[bytes]) -> None:
    with lock:
        for pipe in pipes:
            private.discard(pipe)
            pipe.close()


def _in_child() -> None:
    global lock
    lock = threading.RLock()
    close(*private)


os.register_at_fork(before=lambda: lock.acquire(), after_in_parent=lambda: lock.release(), after_in_child=_in_child)
