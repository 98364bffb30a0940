"""Reward functions for verl. A row's `ground_truth` is the task, and `reward_kwargs` are the options of `Client`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from winnow import Client, Result, Task
from winnow._client import shared

__all__ = ["compute_score", "compute_score_async", "compute_score_batch"]


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: Task,
    extra_info: object = None,
    *,
    unjudged_score: float = 0.0,
    **options: Any,
) -> dict[str, float]:
    """Scores one rollout. verl needs a number, so an unjudged one gets `unjudged_score`, with `unjudged` set to 1."""
    return _scores(_client(options).score(ground_truth, solution_str), unjudged_score)


async def compute_score_async(
    data_source: object,
    solution_str: str,
    ground_truth: Task,
    extra_info: object = None,
    *,
    unjudged_score: float = 0.0,
    **options: Any,
) -> dict[str, float]:
    """Is `compute_score` for the managers of verl's reward loop, which then need no thread for each rollout."""
    return _scores(await _client(options).score_async(ground_truth, solution_str), unjudged_score)


def compute_score_batch(
    data_sources: object,
    solution_strs: Iterable[str],
    ground_truths: Iterable[Task],
    extra_infos: object = None,
    *,
    unjudged_score: float = 0.0,
    **options: Any,
) -> list[dict[str, float]]:
    """Is `compute_score` for the batch manager. The rollouts are scored side by side."""
    client = _client(options)
    futures = [client.submit(task, solution) for task, solution in zip(ground_truths, solution_strs)]
    return [_scores(future.result(), unjudged_score) for future in futures]


def _client(options: dict[str, Any]) -> Client:
    for name in ("reward_router_address", "reward_model_tokenizer"):  # verl adds these when it has a reward model
        options.pop(name, None)
    return shared(Client(**options))


def _scores(result: Result, unjudged_score: float) -> dict[str, float]:
    # verl makes an array of each of the first rollout's keys and averages it, so all have the same keys, and numbers.
    return {
        "score": float(unjudged_score) if result.reward is None else result.reward,
        "unjudged": float(result.reward is None),
        "applied": float(result.applied),
        "compiled": float(result.compiled),
        "fail_to_pass": result.fail_to_pass.share,
        "pass_to_pass": result.pass_to_pass.share,
    }
