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

_COMPARISONS = ("equal_integer", "less_than", "greater_than")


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
    return [
        Family(name, entry.weight, [language.parse(text) for text in entry.templates])
        for name, entry in _entries(group).items()
    ]


def family_names(group: str) -> list[str]:
    """Without parsing the templates, which a model that only answers would wait for."""
    return list(_entries(group))


@functools.cache
def _entries(group: str) -> dict[str, _Entry]:
    table = read_toml(data_folder("programs") / "clevr" / "families.toml")
    return convert(table[group], dict[str, _Entry])


def question_type(program: Program) -> str:
    """One of the CLEVR paper's five, which cut across the families."""
    last = program.steps[-1].operation
    if last in _COMPARISONS:
        return "compare_number"
    verb = last.partition("_")[0]
    return {"query": "query_attribute", "equal": "compare_attribute"}.get(verb, last)
