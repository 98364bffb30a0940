"""Calls the reward functions as `_calculate_rewards` does in TRL 1.21's GRPOTrainer and AsyncGRPOTrainer."""

from __future__ import annotations

import asyncio
import inspect
import json
import pickle
from typing import Any

import pytest

from tests.project import RIGHT, WRONG, Array, Project
from winnow import Client
from winnow.trl import AsyncReward, Reward


class Trainer:
    def __init__(self) -> None:
        self.metrics: list[tuple[str, float]] = []
        self.extra: dict[str, list[str]] = {}

    def rewards(self, function: Any, rows: list[dict[str, Any]], completions: list[Any], *, logs: bool = True) -> Any:
        given: dict[str, Any] = {key: [row[key] for row in rows] for key in rows[0]}
        if logs:
            given["trainer_state"] = object()
            given["log_extra"] = self.extra.__setitem__
            given["log_metric"] = lambda name, value: self.metrics.append((name, value))
            given["environments"] = [object() for _ in rows]
        prompts, ids = ["Fix add." for _ in rows], [[1, 2] for _ in rows]
        rewards = function(prompts=prompts, completions=completions, completion_ids=ids, **given)
        return asyncio.run(rewards) if inspect.iscoroutinefunction(function.__call__) else rewards


def assistant(content: object, **more: object) -> dict[str, object]:
    return {"role": "assistant", "content": content, **more}


@pytest.mark.parametrize("kind", [Reward, AsyncReward])
def test_the_row_is_the_task(project: Project, client: Client, kind: type[Reward]) -> None:
    trainer, reward = Trainer(), kind(client)
    rows = [{**project.task, "FAIL_TO_PASS": Array("sum")}, project.task, project.broken_task]
    assert trainer.rewards(reward, rows, [RIGHT, WRONG, RIGHT]) == [1.0, 0.0, None]
    assert reward.__name__ == "winnow"
    assert trainer.metrics == [("winnow/unjudged", 0), ("winnow/unjudged", 0), ("winnow/unjudged", 1)]
    assert len(trainer.extra["winnow_reason"]) == 3


def test_one_column_may_hold_the_task(project: Project, client: Client) -> None:
    rows: list[dict[str, Any]] = [{"task": task} for task in (project.task, json.dumps(project.task), None)]
    assert Trainer().rewards(Reward(client, column="task"), rows, [RIGHT] * 3) == [1.0, 1.0, None]


def test_the_answer_is_the_assistants_last_message(project: Project, client: Client) -> None:
    tool = {"role": "tool", "name": "read", "content": RIGHT}
    cases: list[tuple[object, float]] = [
        ([assistant(RIGHT)], 1),
        ([assistant(WRONG), tool, assistant(RIGHT)], 1),
        ([assistant([{"type": "image"}, {"type": "text", "text": RIGHT}])], 1),
        ([assistant(RIGHT), tool, assistant(WRONG)], 0),
        ([assistant(None, tool_calls=[{"type": "function"}]), tool], 0),
        ([assistant("", reasoning_content=RIGHT)], 0),
        ([assistant([{"type": "text", "text": None}, 7])], 0),
        ([{"role": "assistant"}], 0),
        ([assistant("\ud800\0")], 0),
        ([{}], 0),
        ([], 0),
    ]
    rewards = Trainer().rewards(Reward(client), [project.task] * len(cases), [completion for completion, _ in cases])
    assert rewards == [reward for _, reward in cases]


def test_the_asynchronous_trainer_pickles_it_and_passes_no_loggers(project: Project, client: Client) -> None:
    client.score(project.task, WRONG)
    copy = pickle.loads(pickle.dumps(AsyncReward(client, name="tests")))
    with copy.client:
        assert Trainer().rewards(copy, [project.task], [[assistant(RIGHT)]], logs=False) == [1.0]
    assert copy.__name__ == "tests"
