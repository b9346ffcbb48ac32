"""The contents of ``programs/gqa/wording.toml``, whose first lines explain its notation."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Generic, NamedTuple, TypeVar

import attrs

from neurosym.domains.gqa.words import tidy
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder

T = TypeVar("T")


class Weighted(Generic[T]):
    """Items to draw from, each as often as its weight says."""

    def __init__(self, weights: Iterable[tuple[T, float]]) -> None:
        pairs = list(weights)
        self._items = [item for item, _ in pairs]
        self._totals = list(itertools.accumulate(weight for _, weight in pairs))

    def draw(self, rng: Random) -> T:
        return rng.choices(self._items, cum_weights=self._totals)[0]


class Rule(NamedTuple):
    """One wording, and its piece of program as words and brackets."""

    text: str
    program: tuple[str, ...]


@attrs.frozen(kw_only=True)
class WordingRules:
    """The file's tables."""

    words: Mapping[str, Sequence[str]]
    exceptions: Mapping[str, Sequence[str]]
    irregular: Mapping[str, str]
    verbs: Mapping[str, str]
    variants: Mapping[str, Sequence[str]]
    rules: Mapping[str, Weighted[Rule]]


@functools.cache
def wording_rules() -> WordingRules:
    data = dict(read_toml(data_folder("programs") / "gqa" / "wording.toml"))
    rules = convert(data.pop("rules"), dict[str, dict[str, str]])
    tables = convert(data, dict[str, dict[str, str]])

    def lists(table: str) -> dict[str, list[str]]:
        return {key: list(map(tidy, text.split(","))) for key, text in tables[table].items()}

    return WordingRules(
        words=lists("words"),
        exceptions=lists("exceptions"),
        irregular=tables["irregular"],
        verbs=tables["verbs"],
        variants=lists("variants"),
        rules={slot: Weighted(_rules(table)) for slot, table in rules.items()},
    )


def _rules(table: Mapping[str, str]) -> Iterable[tuple[Rule, float]]:
    for program, lines in table.items():
        tokens = tuple(re.findall(r"[()]|[^(), ][^(),]*", program))
        for line in lines.splitlines():
            weight = re.match(r"([\d.]+): ?", line)
            text = line[weight.end() :] if weight else line
            yield Rule(text, tokens), float(weight[1]) if weight else 1
