"""Reward functions for TRL's trainers. They are classes, since TRL's asynchronous trainer pickles them."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from winnow import Client, Result

__all__ = ["AsyncReward", "Reward"]

# What a trainer passes beside the data set's columns.
_NOT_COLUMNS = {"prompts", "completion_ids", "trainer_state", "log_extra", "log_metric", "environments"}


class _Reward:
    def __init__(self, client: Client, *, column: str | None = None, name: str = "winnow") -> None:
        """The data set's row is the task, unless `column` names the one that holds it. TRL logs under `name`."""
        self.client, self.column, self.__name__ = client, column, name

    def _submit(self, completions: Sequence[object], given: Mapping[str, Any]) -> list[Future[Result] | None]:
        if self.column is None:
            names = [name for name in given if name not in _NOT_COLUMNS and _is_column(given[name], len(completions))]
            tasks = [{name: given[name][i] for name in names} for i in range(len(completions))]
        else:
            tasks = given[self.column]
        # In a data set that mixes kinds of problem, the other kinds have no task.
        return [
            None if tasks[i] is None else self.client.submit(tasks[i], _answer(completion))
            for i, completion in enumerate(completions)
        ]

    def _rewards(self, results: Sequence[Result | None], given: Mapping[str, Any]) -> list[float | None]:
        if log_metric := given.get("log_metric"):
            for result in filter(None, results):
                log_metric(f"{self.__name__}/unjudged", float(result.reward is None))
        if log_extra := given.get("log_extra"):
            log_extra(f"{self.__name__}_reason", [result.reason if result else "" for result in results])
        return [result.reward if result else None for result in results]


class Reward(_Reward):
    """Gives each completion 1.0 or 0.0, or None if it could not be judged."""

    def __call__(self, completions: Sequence[object], **given: Any) -> list[float | None]:
        futures = self._submit(completions, given)
        return self._rewards([future.result() if future else None for future in futures], given)


class AsyncReward(_Reward):
    """Is `Reward` as a coroutine, which TRL runs beside its other asynchronous reward functions."""

    async def __call__(self, completions: Sequence[object], **given: Any) -> list[float | None]:
        futures = self._submit(completions, given)
        return self._rewards([await asyncio.wrap_future(future) if future else None for future in futures], given)


def _is_column(value: Any, rows: int) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, (str, Mapping)) and len(value) == rows


def _answer(completion: object) -> str:
    """Returns the text of the assistant's last message. Its reasoning and what tools said are not its answer."""
    if isinstance(completion, str):
        return completion
    messages = [message for message in _mappings(completion) if message.get("role", "assistant") == "assistant"]
    content = messages[-1].get("content") if messages else None
    if isinstance(content, str):
        return content
    texts = [block.get("text") for block in _mappings(content) if block.get("type") == "text"]
    return "".join(text for text in texts if isinstance(text, str))


def _mappings(value: Any) -> list[Mapping[str, Any]]:
    items = value.tolist() if hasattr(value, "tolist") else value
    return [item for item in (items if isinstance(items, Sequence) else [items]) if isinstance(item, Mapping)]
