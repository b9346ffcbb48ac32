"""Named things that users can add to."""

import pkgutil
from collections.abc import Iterator
from typing import Generic, NamedTuple, TypeVar, cast

from neurosym.support.errors import NeurosymError, suggestion

T = TypeVar("T")


class _Import(NamedTuple):
    target: str


class Registry(Generic[T]):
    """Entries by name, whatever its letter case."""

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self._entries: dict[str, T | _Import] = {}

    def add(self, name: str, entry: T) -> None:
        self._insert(name, entry)

    def add_lazily(self, name: str, target: str) -> None:
        """Add the object at ``package.module:attribute``, to be imported on first use."""
        self._insert(name, _Import(target))

    def __getitem__(self, name: str) -> T:
        if name not in self:
            hint = suggestion(name, self)
            hint += "" if hint.endswith("?") else "; if it is a plug-in's, give that with --plugin"
            raise NeurosymError(f"there is no {self.noun} named {name!r}{hint}")
        entry = self._entries[_key(name)]
        return cast(T, pkgutil.resolve_name(entry.target)) if isinstance(entry, _Import) else entry

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def _insert(self, name: str, entry: T | _Import) -> None:
        if name in self:
            raise NeurosymError(f"the {self.noun} {name!r} is already registered")
        self._entries[_key(name)] = entry


def _key(name: str) -> str:
    return name.strip().casefold()
