"""TOML files that start from another one, which their ``extends`` key names."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_toml

T = TypeVar("T")


def read_extending(
    source: str | Path,
    find: Callable[[str | Path, Path | None], Path | T],
    merge: Callable[[Path, dict[str, object], T | None], T],
    children: tuple[Path, ...] = (),
) -> T:
    """``find(name, beside)`` gives a file or a finished value, and ``merge(file, table, parent)``
    lays a file's keys over what it extends."""
    path = find(source, children[-1] if children else None)
    if not isinstance(path, Path):
        return path
    data = read_toml(path)
    if any(map(path.samefile, children)):
        raise NeurosymError(f"extending {source} makes a cycle")
    table = {fold(key): value for key, value in data.items()}
    with located(path):
        if len(table) < len(data):
            raise NeurosymError("a key is given twice, in different spellings")
        name = str(table.pop("extends", "")).strip()
        parent = read_extending(name, find, merge, (*children, path)) if name else None
        return merge(path, table, parent)
