"""English for generated programs, from programs/clevr/wording.toml."""

import functools
from random import Random

import attrs

from neurosym.domains.clevr.scene import ATTRIBUTES
from neurosym.language.program import Program, Step
from neurosym.support.conversion import convert
from neurosym.support.reading import read_toml
from neurosym.support.resources import data_folder


def in_english(program: Program, rng: Random) -> str:
    return _Speaker(program, rng).question().capitalize() + "?"


@functools.cache
def _phrases() -> dict[str, dict[str, list[str]]]:
    path = data_folder("programs") / "clevr" / "wording.toml"
    return convert(read_toml(path), dict[str, dict[str, list[str]]])


@attrs.frozen
class _Speaker:
    program: Program
    rng: Random

    def question(self) -> str:
        last = self.program.steps[-1]
        subjects = self._inputs(last)
        if len(subjects) == 2:  # a comparison speaks of what is counted or queried
            subjects = [self._inputs(each)[0] for each in subjects]
        return self._say("questions", last.operation, *map(self._noun_phrase, subjects))

    def _noun_phrase(self, step: Step) -> str:
        single = step.operation == "unique"
        if single:
            (step,) = self._inputs(step)
        values = {}
        while step.operation.startswith("filter_"):
            values[step.operation.removeprefix("filter_")] = str(step.arguments[0])
            (step,) = self._inputs(step)
        values.setdefault("shape", "thing")
        words = [self._word(values[each]) for each in ATTRIBUTES if each in values]
        noun = ("the {}" if single else "{}s").format(" ".join(words))
        return noun if step.operation == "scene" else f"{noun} {self._clause(step)}"

    def _clause(self, step: Step) -> str:
        say = self._clause if step.operation == "intersect" else self._noun_phrase
        key = str(step.arguments[0]) if step.arguments else step.operation
        return self._say("clauses", key, *map(say, self._inputs(step)))

    def _say(self, group: str, key: str, *inputs: str) -> str:
        verb, _, attribute = key.partition("_")
        ways = _phrases()[group][verb if attribute in ATTRIBUTES else key]
        return self.rng.choice(ways).format(*inputs, attribute=attribute)

    def _word(self, value: str) -> str:
        return self.rng.choice(_phrases()["words"].get(value, [value]))

    def _inputs(self, step: Step) -> list[Step]:
        return [self.program.steps[source.step] for source in step.inputs]
