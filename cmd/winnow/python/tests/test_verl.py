"""Calls the reward functions as verl 0.9's reward managers do."""

from __future__ import annotations

import asyncio
import importlib.util
import inspect
import json
from collections.abc import Iterator
from typing import Any

import pytest

from tests.project import RIGHT, WRONG, Array, Project
from winnow import Client, verl
from winnow._client import shared

PASSED = {"score": 1, "unjudged": 0, "applied": 1, "compiled": 1, "fail_to_pass": 1, "pass_to_pass": 1}
FAILED = {**PASSED, "score": 0, "fail_to_pass": 0}


@pytest.fixture
def reward_kwargs(project: Project) -> Iterator[dict[str, Any]]:
    with shared(Client(**project.options)):
        yield project.options


def extra_info() -> dict[str, Any]:
    return {"index": 0, "num_turns": None, "rollout_reward_scores": {}}


@pytest.mark.parametrize("name", ["compute_score", "compute_score_async"])
def test_the_naive_managers(project: Project, reward_kwargs: dict[str, Any], name: str) -> None:
    function = getattr(verl, name)

    def score(task: object, solution: str, **more: object) -> Any:
        given = {"data_source": "swe", "solution_str": solution, "ground_truth": task, "extra_info": extra_info()}
        result = function(**given, **more, **reward_kwargs)
        return asyncio.run(result) if inspect.iscoroutinefunction(function) else result

    assert score({**project.task, "FAIL_TO_PASS": Array("sum")}, RIGHT) == PASSED
    assert score(json.dumps(project.task), WRONG, reward_router_address="", reward_model_tokenizer=object()) == FAILED
    unjudged = score(project.broken_task, RIGHT, unjudged_score=0.5)
    assert (unjudged["score"], unjudged["unjudged"], unjudged.keys()) == (0.5, 1, PASSED.keys())
    assert {type(value) for value in unjudged.values()} == {float}
    assert len(project.servers()) == 1


def test_the_batch_manager(project: Project, reward_kwargs: dict[str, Any]) -> None:
    scores = verl.compute_score_batch(
        data_sources=Array("swe", "swe", "swe"),
        solution_strs=[RIGHT, WRONG, RIGHT],
        ground_truths=[project.task, project.task, project.broken_task],
        extra_infos=Array(extra_info(), extra_info(), extra_info()),
        **reward_kwargs,
    )
    assert scores[:2] == [PASSED, FAILED]
    assert (scores[2]["score"], scores[2]["unjudged"]) == (0, 1)


def test_main_eval_loads_it_by_path_and_passes_three_arguments(project: Project, reward_kwargs: dict[str, Any]) -> None:
    spec = importlib.util.spec_from_file_location("custom_module_1", verl.__file__)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.compute_score("swe", RIGHT, project.task, **reward_kwargs) == PASSED


def test_a_misspelt_option_is_refused(project: Project) -> None:
    with pytest.raises(TypeError, match="test_command"):
        verl.compute_score("swe", RIGHT, project.task, test_command="true")
