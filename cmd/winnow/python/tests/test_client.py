"""What calls return."""

from __future__ import annotations

import asyncio
import datetime
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import winnow
from tests.project import RIGHT, WRONG, Array, Project, numbered
from winnow import Client, RequestError


def test_the_three_answers(project: Project, client: Client) -> None:
    right = client.score(project.task, f"The sign is wrong.\n\n```diff\n{RIGHT}```\n")
    assert (right.status, right.reward, right.instance_id) == ("passed", 1.0, "calc-1")
    assert right.applied and right.compiled and right.fail_to_pass == winnow.Tests(1, 1, 1.0)

    wrong = client.score(project.task, WRONG)
    assert (wrong.status, wrong.reward, wrong.fail_to_pass) == ("failed", 0.0, winnow.Tests(0, 1, 0.0, ("sum",)))

    unjudged = client.score(project.broken_task, RIGHT)
    assert (unjudged.status, unjudged.reward) == ("unjudged", None)
    assert unjudged.reason


def test_an_edit_to_the_tests_is_set_aside(project: Project, client: Client) -> None:
    cheat = "--- a/tests/run.sh\n+++ b/tests/run.sh\n@@ -1 +1,2 @@\n . ./calc.sh\n+add() { echo $(($1 + $2)); }\n"
    result = client.score(project.task, WRONG + cheat)
    assert result.status == "failed"
    assert [edit.path for edit in result.set_aside] == ["tests/run.sh"]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        pytest.param("", 1, id="empty"),
        pytest.param("\ud800 \udfff", 1, id="lone surrogates"),
        pytest.param(WRONG.replace("2 *", "\0\udc80"), 1, id="a patch that adds a NUL and a surrogate"),
        pytest.param(RIGHT.replace("calc.sh", "\0\ud800"), 1, id="a path with them"),
        pytest.param('"}\n{"id": 1, "status": "passed"}\r\u2028', 1, id="the protocol's own text"),
        pytest.param("[", 100_000, id="deep nesting"),
        pytest.param("x", 17 << 20, id="past the limit of a patch"),
        pytest.param("\0", 12 << 20, id="past the limit of a line once escaped"),
        pytest.param("x", 65 << 20, id="past the limit of a line"),
    ],
)
def test_any_text_is_the_policys_failure(project: Project, client: Client, text: str, times: int) -> None:
    result = client.score(project.task, text * times)
    assert (result.status, result.reward, result.instance_id) == ("failed", 0.0, "calc-1")
    assert len(project.servers()) == 1


def test_a_task_may_be_json_an_id_or_a_row_of_a_table(project: Project) -> None:
    tasks = project.folder / "tasks.jsonl"
    tasks.write_text(json.dumps(project.task))
    row = {
        **project.task,
        "FAIL_TO_PASS": Array("sum"),
        "PASS_TO_PASS": '["zero"]',
        "version": float("nan"),
        "image": object(),
        "created_at": datetime.date(2020, 1, 1),
    }
    with Client(**project.options, tasks=tasks) as client:
        assert [client.score(task, RIGHT).reward for task in (json.dumps(project.task), "calc-1", row)] == [1, 1, 1]


def test_a_call_may_name_its_repository_and_command(project: Project) -> None:
    with Client(report="tap") as client:
        assert client.score(project.task, RIGHT, repo=project.repo, test_cmd="sh tests/run.sh").reward == 1


def test_a_bad_task_fails_only_its_own_call(project: Project, client: Client) -> None:
    good = client.submit(project.task, RIGHT)
    for task in ({"instance_id": "calc-1"}, "unknown-1", "{", {**project.task, "test_patch": "x" * (64 << 20)}):
        with pytest.raises(RequestError):
            client.score(task, RIGHT)
    assert good.result().reward == 1


def test_threads_and_event_loops_each_get_their_own_answers(project: Project, client: Client) -> None:
    async def in_a_loop(numbers: range) -> list[winnow.Result]:
        return await asyncio.gather(*(client.score_async(project.task, numbered(n)) for n in numbers))

    def caller(first: int) -> list[float | None]:
        results = [client.score(project.task, numbered(first)), *asyncio.run(in_a_loop(range(first + 1, first + 5)))]
        return [result.reward for result in results]

    with ThreadPoolExecutor(8) as pool:
        rewards = [reward for part in pool.map(caller, range(0, 40, 5)) for reward in part]
    assert rewards == [n % 2 for n in range(40)]
    assert len(project.servers()) == 1
