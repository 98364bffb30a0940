"""How servers start, die and end."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from tests.project import RIGHT, WRONG, Project, numbered, patch, running, wait_until
from winnow import Client, ServerError

FRAGILE = f"exec '{sys.executable}' '{Path(__file__).with_name('fragile.py')}' \"$@\""


def pause_server(project: Project, client: Client) -> int:
    client.score(project.task, WRONG)
    os.kill(project.servers()[-1], signal.SIGSTOP)
    return project.servers()[-1]


def test_calls_outlive_their_server(project: Project, client: Client) -> None:
    for _ in range(4):  # the bound is on each call's retries, not the client's
        server = pause_server(project, client)
        futures = [client.submit(project.task, numbered(n)) for n in range(4)]
        os.kill(server, signal.SIGKILL)
        assert [future.result().reward for future in futures] == [0, 1, 0, 1]
    assert len(project.servers()) == 5


def test_a_patch_that_ends_the_server_fails_and_harms_no_other(project: Project, client: Client) -> None:
    project.start_with(FRAGILE)
    futures = [client.submit(project.task, text) for text in (RIGHT, "FATAL", numbered(1), WRONG, RIGHT + "FATAL")]
    assert [future.result().reward for future in futures] == [1, 0, 1, 0, 0]
    assert "crashed on a request" in futures[1].result().reason


def test_a_task_that_ends_the_server_is_not_blamed_on_the_patch(project: Project, client: Client) -> None:
    project.start_with(FRAGILE)
    with pytest.raises(ServerError, match="keeps dying"):
        client.score({**project.task, "instance_id": "FATAL"}, RIGHT)
    assert len(project.servers()) == 4
    assert client.score(project.task, RIGHT).reward == 1


def test_a_server_that_cannot_start_says_why(project: Project) -> None:
    with pytest.raises(ServerError, match="exit status 2.*--no-such-flag"):
        Client(**project.options, args=["--no-such-flag"]).score(project.task, RIGHT)
    with pytest.raises(ServerError, match="no-such-binary"):
        Client(binary="no-such-binary").score(project.task, RIGHT)


def test_full_pipes_block_nothing(project: Project, client: Client) -> None:
    project.start_with('yes | head -c 1000000 >&2; exec winnow "$@"')
    server = pause_server(project, client)
    futures = [client.submit(project.task, "prose " * 200) for _ in range(1000)]
    os.kill(server, signal.SIGCONT)
    assert {future.result().reward for future in futures} == {0}


def test_a_cancelled_call_harms_no_other(project: Project, client: Client) -> None:
    server = pause_server(project, client)
    cancelled, kept = client.submit(project.task, RIGHT), client.submit(project.task, RIGHT)
    assert cancelled.cancel()
    os.kill(server, signal.SIGCONT)
    assert kept.result().reward == 1


def test_closing_ends_the_server_and_its_calls(project: Project, client: Client) -> None:
    slow = client.submit(project.task, patch("$(sleep 1000)"))
    client.score(project.task, "prose")
    client.close()
    assert not running(project.servers()[0])
    with pytest.raises(ServerError, match="closed"):
        slow.result()
    assert client.score(project.task, RIGHT).reward == 1


def test_a_forgotten_client_answers_and_then_ends_its_server(project: Project) -> None:
    future = Client(**project.options).submit(project.task, RIGHT)
    gc.collect()
    assert future.result().reward == 1
    wait_until(lambda: not running(project.servers()[0]))


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)"])
def test_the_server_ends_with_the_program_though_a_forked_child_lives_on(project: Project, ending: str) -> None:
    program = f"""
import os, winnow
client = winnow.Client(**{project.options!r})
client.score({project.task!r}, "")
if os.fork() == 0:
    os.read(0, 1)
{ending}
"""
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as parent:
        assert parent.wait() == 0
        wait_until(lambda: not running(project.servers()[0]))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_has_its_own_server(project: Project, client: Client) -> None:
    def in_child() -> None:
        assert client.score(project.task, RIGHT).reward == 1
        client.close()

    server = pause_server(project, client)
    pending = client.submit(project.task, RIGHT)
    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    os.kill(server, signal.SIGCONT)
    assert (child.exitcode, pending.result().reward, len(project.servers())) == (0, 1, 2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pools_worker_keeps_one_server_for_all_its_calls(project: Project, client: Client, method: str) -> None:
    client.score(project.task, WRONG)
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        results = list(pool.map(partial(client.score, project.task), map(numbered, range(4))))
    assert [result.reward for result in results] == [0, 1, 0, 1]
    _, workers = project.servers()
    wait_until(lambda: not running(workers))
