"""Library files: which module kind runs each operation, and which operations share weights."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Literal

import attrs

from neurosym.support.bounds import within
from neurosym.support.conversion import Setting, convert
from neurosym.support.errors import NeurosymError
from neurosym.support.extends import read_extending
from neurosym.support.registry import Registry
from neurosym.support.resources import find


@attrs.frozen(kw_only=True)
class Entry:
    """One module. By default it has the library's kind, and serves the operation of its name."""

    kind: str | None = None
    operations: tuple[str, ...] | None = None
    settings: dict[str, Setting] = attrs.field(factory=dict)


@attrs.frozen(kw_only=True)
class Library:
    """The keys of a library file. docs/modules.md describes them."""

    kind: str | None = None
    stem: str | None = None
    unlisted: Literal["refuse", "separate", "cycle"] = "refuse"
    cycle: int = attrs.field(default=1, validator=within(1))
    settings: dict[str, Setting] = attrs.field(factory=dict)
    readouts: dict[str, str] = attrs.field(factory=dict)
    modules: dict[str, Entry] = attrs.field(factory=dict)

    def served(self) -> dict[str, tuple[str, ...]]:
        """The operations of each listed module."""
        return {
            name: (name,) if entry.operations is None else entry.operations
            for name, entry in self.modules.items()
        }


def read_library(source: str | Path, known: Registry[Path]) -> Library:
    """Read the library with this name or file, with what it extends merged in."""
    return read_extending(source, partial(find, known), _merged)


def _merged(path: Path, table: dict[str, object], parent: Library | None) -> Library:
    library = convert(table, Library)
    uses = Counter(name for names in library.served().values() for name in names)
    for operation, count in uses.items():
        if count > 1:
            raise NeurosymError(f"{operation} is listed {count} times; it can have one module")
    if parent is None:
        return library
    inherited = {
        name: attrs.evolve(
            parent.modules[name], operations=tuple(each for each in served if each not in uses)
        )
        for name, served in parent.served().items()
    }
    changes = {key: getattr(library, key) for key in table}
    changes["settings"] = parent.settings | library.settings
    changes["readouts"] = parent.readouts | library.readouts
    changes["modules"] = inherited | library.modules
    return attrs.evolve(parent, **changes)
