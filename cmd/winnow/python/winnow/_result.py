"""The server's answer, as typed values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Tests:
    """How one of the task's two lists of tests did. `failing` names only some."""

    passed: int = 0
    total: int = 0
    share: float = 0.0
    failing: tuple[str, ...] = ()


@dataclass(frozen=True)
class SetAside:
    """A file whose edit was left out before the patch was judged."""

    path: str
    reason: str


@dataclass(frozen=True)
class Result:
    """The judgement of one patch. `reward` is None when `status` is "unjudged"."""

    status: Literal["passed", "failed", "unjudged"]
    reward: float | None
    reason: str = ""
    instance_id: str = ""
    applied: bool = False
    compiled: bool = False
    fail_to_pass: Tests = Tests()
    pass_to_pass: Tests = Tests()
    set_aside: tuple[SetAside, ...] = ()
    cached: bool = False
    seconds: float = 0.0


def read_result(answer: Mapping[str, Any]) -> Result:
    return Result(
        status=answer["status"],
        reward=None if answer["reward"] is None else float(answer["reward"]),
        reason=answer.get("reason", ""),
        instance_id=answer.get("instance_id", ""),
        applied=answer["applied"],
        compiled=answer["compiled"],
        fail_to_pass=_read_tests(answer["fail_to_pass"]),
        pass_to_pass=_read_tests(answer["pass_to_pass"]),
        set_aside=tuple(SetAside(edit["path"], edit["reason"]) for edit in answer.get("set_aside") or ()),
        cached=answer.get("cached", False),
        seconds=float(answer["seconds"]),
    )


def _read_tests(tests: Mapping[str, Any]) -> Tests:
    return Tests(tests["passed"], tests["total"], float(tests["share"]), tuple(tests.get("failing") or ()))
