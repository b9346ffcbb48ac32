"""What words mean beyond a scene graph, from ``programs/gqa/ontology.toml``."""

import functools
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from neurosym.domains.gqa.words import tidy
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder

Groups: TypeAlias = Mapping[str, frozenset[str]]


class Ontology(NamedTuple):
    """The file's tables. A category holds itself and all below it; ``names`` is them all."""

    kinds: Groups
    implied: Groups
    categories: Groups
    names: frozenset[str]


@functools.cache
def ontology() -> Ontology:
    data = read_toml(data_folder("programs") / "gqa" / "ontology.toml")
    tables = {
        table: {word: frozenset(map(tidy, text.split(","))) for word, text in rows.items()}
        for table, rows in convert(data, dict[str, dict[str, str]]).items()
    }

    def members(name: str) -> frozenset[str]:
        return frozenset([name]).union(*map(members, tables["categories"].get(name, ())))

    categories = {name: members(name) for name in tables["categories"]}
    names = frozenset[str]().union(*categories.values())
    return Ontology(tables["kinds"], tables["implied"], categories, names)
