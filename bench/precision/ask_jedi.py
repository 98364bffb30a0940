"""Print, as JSON, where jedi finds a seeded sample of the names that a clone reads."""

import ast
import importlib
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

jedi = importlib.import_module("jedi")  # it has no type stubs


def names_in(path: Path) -> Iterator[tuple[Path, int, int, str]]:
    """Yield each name that is read, with its line and its column in bytes."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield path, node.lineno, node.col_offset, node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            column = (node.end_col_offset or 0) - len(node.attr.encode())
            yield path, node.end_lineno or 0, column, node.attr


def is_local(found: Any) -> bool:
    """Tell a function's variable from a field that it assigns."""
    is_field = found.get_line_code()[: found.column].endswith(".")
    return found.type == "param" or (found.parent().type == "function" and not is_field)


def main(root: Path, sample: int) -> None:
    names = [name for path in sorted(root.rglob("*.py")) for name in names_in(path)]
    project = jedi.Project(root, sys_path=[str(root / "src"), str(root), *sys.path])
    scripts: dict[Path, Any] = {}
    uses: list[dict[str, object]] = []
    chosen = random.Random(1).sample(names, min(sample, len(names)))
    for path, line, column, name in sorted(chosen):
        if path not in scripts:
            scripts[path] = jedi.Script(path=path, project=project)
        before = path.read_bytes().splitlines()[line - 1][:column].decode()
        found = scripts[path].goto(line, len(before), follow_imports=True)
        if not found or any(one.type in ("module", "namespace") for one in found):
            continue
        in_files = [one for one in found if one.module_path and one.line]
        ours = [one for one in in_files if root in one.module_path.parents]
        declared = [
            {"path": one.module_path.relative_to(root).as_posix(), "line": one.line}
            for one in ours
        ]
        uses.append(
            {
                "path": path.relative_to(root).as_posix(),
                "name": name,
                "line": line,
                "column": column,
                "declared": declared,
                "local": any(map(is_local, ours)),
            }
        )
    json.dump(uses, sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
