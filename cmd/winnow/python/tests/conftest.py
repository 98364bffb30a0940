"""The tests need git, sh and the winnow command on PATH. `go test ./cmd/winnow -run Python` builds it and runs them."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.project import Project
from winnow import Client


@pytest.fixture
def project(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Project:
    monkeypatch.setenv("WINNOW_CACHE_DIR", str(tmp_path / "cache"))
    return Project(tmp_path)


@pytest.fixture
def client(project: Project) -> Iterator[Client]:
    with Client(**project.options) as opened:
        yield opened
