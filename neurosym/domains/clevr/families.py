"""The question families of programs/clevr/families.toml."""

import functools
from collections.abc import Sequence

import attrs

from neurosym.language.language import Language
from neurosym.language.loading import read_language
from neurosym.language.lowering import lower_aliases
from neurosym.language.program import Program
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.registry import Registry
from neurosym.support.resources import data_folder


@attrs.frozen
class Family:
    name: str
    weight: int
    templates: Sequence[Program]


@attrs.frozen(kw_only=True)
class _Entry:
    weight: int = 1
    templates: tuple[str, ...]


@functools.cache
def families(group: str) -> Sequence[Family]:
    """Those of ``"clevr"``, or the tests of ``"closure"``."""
    folder = data_folder("programs") / "clevr"
    language = Language(
        read_language(folder / "templates.toml", Registry("language")), lower_aliases
    )
    entries = convert(read_toml(folder / "families.toml")[group], dict[str, _Entry])
    return [
        Family(name, entry.weight, [language.parse(text) for text in entry.templates])
        for name, entry in entries.items()
    ]
