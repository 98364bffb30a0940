"""Rewards for patches, from `winnow reward`. The manual is `winnow guide --section training`."""

from winnow._client import Client
from winnow._errors import Error, RequestError, ServerError
from winnow._request import Task
from winnow._result import Result, SetAside, Tests

__all__ = ["Client", "Error", "RequestError", "Result", "ServerError", "SetAside", "Task", "Tests"]
