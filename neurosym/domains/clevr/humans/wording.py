"""New programs with their English, from programs/clevr/humans-wording.toml."""

import functools
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from neurosym.data.terms import nested_terms
from neurosym.data.wording import Phrase, Rule, Rules, Writer, as_typed, read_rules
from neurosym.domains.clevr.scene import ATTRIBUTES, SceneObject
from neurosym.language.builder import ProgramBuilder
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder

_ATTRIBUTE_OF = {value: name for name, values in ATTRIBUTES.items() for value in values}
_MENTIONED = {"size": 0.25, "color": 0.4, "material": 0.25, "shape": 0.6}
_MADE_UP = 0.15  # of the descriptions, so many need not fit any object
_SHUFFLED = 0.15  # and so many have their adjectives in another order


class _Tables(NamedTuple):
    words: Mapping[str, Sequence[str]]
    variants: Mapping[str, Sequence[str]]
    rules: Rules


class _Filtered(NamedTuple):
    """Filters always come in CLEVR's order, since a parser learns ill from two ways to say it."""

    step: Ref
    values: tuple[str, ...] = ()

    def add_to(self, builder: ProgramBuilder) -> Ref:
        step = self.step
        for value in filter(self.values.__contains__, _ATTRIBUTE_OF):
            step = builder.call(f"filter_{_ATTRIBUTE_OF[value]}", step, arguments=[value])
        return step


class QuestionWriter(Writer):
    """Given some ``objects``, it mostly describes those."""

    def __init__(
        self, language: Language, rng: Random, objects: Sequence[SceneObject] = ()
    ) -> None:
        super().__init__(_tables().rules, rng)
        self._language, self._objects = language, objects

    def template(self) -> Rule:
        (kind,) = self.rules["question"].draw(self.rng).program
        return self.rules[kind.removeprefix("$")].draw(self.rng)

    def drill(self) -> Rule:
        return self.rules["drill"].draw(self.rng)

    def question(self, template: Rule) -> tuple[str, Program]:
        text, builder, terms = self.fill(template), self._language.builder(), list[_Filtered]()
        for operation, words, sources in nested_terms(text.program):
            if operation == "fit":
                step, values = terms[sources[0]]
                terms.append(_Filtered(step, (*values, *words)))
                continue
            inputs = [terms[each].add_to(builder) for each in sources]
            if operation in ("query", "same", "equal"):
                operation, words = f"{operation}_{words[0]}", ()
            terms.append(_Filtered(builder.call(operation, *inputs, arguments=words)))
        return as_typed(text.text, _tables().variants, self.rng), builder.build()

    def word(self, slot: str) -> Phrase:
        singular, values = slot.removesuffix("s"), self._values()
        if singular in ATTRIBUTES:
            text, mentioned = self._say(values[singular]), [values[singular]]
        else:
            values = self._some_of(values, at_least=int(singular == "kind"))
            mentioned, noun = list(values.values()), values.pop("shape", "thing")
            adjectives = list(values.values())
            if self.rng.random() < _SHUFFLED:
                self.rng.shuffle(adjectives)
            text = " ".join(map(self._say, [*adjectives, noun]))
        ending = "" if slot == singular else "es" if text.endswith("x") else "s"
        return Phrase(text + ending, tuple(mentioned))

    def _values(self) -> dict[str, str]:
        if self._objects and self.rng.random() > _MADE_UP:
            return dict(zip(ATTRIBUTES, self.rng.choice(self._objects).attributes, strict=True))
        return {name: self.rng.choice(values) for name, values in ATTRIBUTES.items()}

    def _some_of(self, values: Mapping[str, str], at_least: int) -> dict[str, str]:
        keenness = 1 if at_least else 0.6  # a clause or a superlative does much of the describing
        while True:
            kept = {k: v for k, v in values.items() if self.rng.random() < keenness * _MENTIONED[k]}
            if len(kept) >= at_least:
                return kept

    def _say(self, value: str) -> str:
        return self.rng.choice(_tables().words[value])


def synonyms() -> Mapping[str, Sequence[str]]:
    """What people call each value of an attribute."""
    return _tables().words


@functools.cache
def _tables() -> _Tables:
    data = dict(read_toml(data_folder("programs") / "clevr" / "humans-wording.toml"))
    rules = read_rules(convert(data.pop("rules"), dict[str, dict[str, str]]))
    lists = {
        name: {key: text.split(", ") for key, text in table.items()}
        for name, table in convert(data, dict[str, dict[str, str]]).items()
    }
    return _Tables(rules=rules, **lists)
