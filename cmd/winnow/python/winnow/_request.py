"""Turns what trainers hold into lines that the server can always read."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Mapping, Sequence
from typing import Any, Union

from winnow._errors import RequestError

Task = Union[Mapping[str, Any], str]
"""A benchmark's row, that row as JSON, or the id of an instance in the client's `tasks` file."""

# The server refuses a longer line, and then cannot say whose it was.
MAX_LINE = 64 << 20


def describe(task: Task, **settings: object) -> dict[str, Any]:
    """Returns the fields of a request, apart from its id and patch."""
    row = _plain(task)
    if isinstance(row, str) and row.lstrip().startswith("{"):
        try:
            row = _plain(json.loads(row))
        except ValueError as error:
            raise RequestError(f"the task is not valid JSON: {error}") from None
    if not isinstance(row, (str, dict)):
        raise RequestError(f"a task is a mapping, its JSON or an instance's id, not {type(task).__name__}")
    fields = {"instance_id" if isinstance(row, str) else "task": row, **settings}
    return {key: _plain(value) for key, value in fields.items() if value is not None}


def encode(number: int, fields: Mapping[str, Any], patch: str) -> bytes | None:
    """Returns None if the line would be too long."""
    if len(patch) > MAX_LINE:
        return None
    # Escaping everything to ASCII is what lets lone surrogates through.
    line = json.dumps({"id": number, **fields, "patch": patch}, ensure_ascii=True).encode() + b"\n"
    return line if len(line) < MAX_LINE else None


def _plain(value: object) -> Any:
    """Converts to JSON's types. What has none, such as a date or a picture in a data set's column, becomes null."""
    if isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None  # pandas writes NaN for a missing cell
    if isinstance(value, (bytes, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (Sequence, set, frozenset)):
        return [_plain(item) for item in value]
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        return _plain(value.tolist())
    return None
