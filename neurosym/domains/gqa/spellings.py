"""How questions spell the words of programs, from ``programs/gqa/spellings.toml``."""

import functools
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from neurosym.domains.gqa.words import tidy
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder

Phrases: TypeAlias = Mapping[str, tuple[str, ...]]


class Spellings(NamedTuple):
    """The file's tables."""

    names: Phrases
    attributes: Phrases
    positions: Phrases
    relations: Phrases
    predicates: Phrases

    def of(self, type_name: str, word: str) -> tuple[str, ...]:
        """An argument itself, and then its other spellings."""
        table: Phrases = getattr(self, f"{type_name.lower()}s", {})
        return word, *table.get(word, ())


@functools.cache
def spellings() -> Spellings:
    data = read_toml(data_folder("programs") / "gqa" / "spellings.toml")
    return Spellings(
        **{
            table: {word: tuple(map(tidy, text.split(","))) for word, text in rows.items()}
            for table, rows in convert(data, dict[str, dict[str, str]]).items()
        }
    )
