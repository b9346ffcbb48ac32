"""Fill a question template in, so that it makes sense on one scene."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from neurosym.data.balancing import UnfitError
from neurosym.domains.clevr import semantics
from neurosym.domains.clevr.descriptions import Choices, Descriptions
from neurosym.domains.clevr.scene import ATTRIBUTES, DIRECTIONS, Scene
from neurosym.language.language import Language
from neurosym.language.program import Program, Ref

_RELATIONS = tuple(DIRECTIONS)


class _Selection(NamedTuple):
    """A set of objects, and what it would be without each `relate` that narrowed it."""

    step: int
    objects: frozenset[int]
    unrelated: tuple[frozenset[int], ...] = ()
    shared_attribute: str | None = None


class _Value(NamedTuple):
    step: int
    value: object


class Filling:
    """One attempt at a template. Raises `UnfitError` if it fails.

    ``attributes`` says what the template's letters stand for.
    No filter names an attribute that is asked for or compared, no object is referred to twice,
    and every `relate` changes which objects are found.
    """

    def __init__(
        self,
        template: Program,
        attributes: Mapping[str, str],
        scene: Scene,
        described: Descriptions,
        rng: Random,
    ) -> None:
        self._scene, self._described, self._rng = scene, described, rng
        self._steps: list[tuple[str, tuple[str, ...], tuple[int, ...]]] = []
        self._referred: set[int] = set()
        attribute_of = [
            attributes[str(step.arguments[0])] if step.arguments else None
            for step in template.steps
        ]
        asked_of = {
            source.step: attribute
            for step, attribute in zip(template.steps, attribute_of, strict=True)
            for source in step.inputs
        }
        results: list[_Selection | _Value] = []
        for index, step in enumerate(template.steps):
            inputs = [results[source.step] for source in step.inputs]
            results.append(
                self._fill(step.operation, inputs, attribute_of[index], asked_of.get(index))
            )
        self.answer = results[-1][1]

    def program(self, language: Language) -> Program:
        builder = language.builder()
        for operation, arguments, inputs in self._steps:
            builder.call(operation, *map(Ref, inputs), arguments=arguments)
        return builder.build()

    def _fill(
        self,
        operation: str,
        inputs: Sequence[_Selection | _Value],
        attribute: str | None,
        asked: str | None,
    ) -> _Selection | _Value:
        scene = self._scene
        match operation, inputs:
            case "scene", _:
                return _Selection(self._emit("scene"), semantics.everything(scene))
            case "some", [_Selection() as among]:
                return self._some(among)
            case "the", [_Selection() as among]:
                return self._the(among, asked)
            case "related", [_Value(step, int(anchor))]:
                relation = self._rng.choice(_RELATIONS)
                step = self._emit("relate", step, arguments=(relation,))
                objects = semantics.relate(scene, relation, anchor)
                return _Selection(step, objects, (semantics.everything(scene),))
            case "same", [_Value(step, int(anchor))] if attribute:
                objects = semantics.same(attribute, scene, anchor)
                return _Selection(self._emit(f"same_{attribute}", step), objects, (), attribute)
            case "union" | "intersect", [_Selection() as left, _Selection() as right]:
                return self._merge(operation, left, right)
        name = f"{operation}_{attribute}" if attribute else operation
        value = semantics.SEMANTICS[name](scene, *[each[1] for each in inputs])
        return _Value(self._emit(name, *[each.step for each in inputs]), value)

    def _some(self, among: _Selection) -> _Selection:
        counts = self._described.counts(among.objects)
        usable = self._usable(among, counts >= 0)
        # Choosing the count first keeps small sets, which most descriptions give, from dominating.
        count = self._rng.choice(sorted(set(counts[usable].tolist())))
        return self._filter(among, usable & (counts == count))

    def _the(self, among: _Selection, asked: str | None) -> _Value:
        singling = self._described.counts(among.objects) == 1
        if repeats := among.objects & self._referred:
            singling &= self._described.counts(repeats) == 0
        if asked:
            singling &= self._described.silent_on(asked)
        chosen = self._filter(among, self._usable(among, singling))
        self._referred |= chosen.objects
        return _Value(self._emit("unique", chosen.step), min(chosen.objects))

    def _usable(self, among: _Selection, choices: Choices) -> Choices:
        if among.shared_attribute:
            choices &= self._described.silent_on(among.shared_attribute)
        for unrelated in among.unrelated:
            choices &= self._described.counts(unrelated - among.objects) > 0
        if not choices.any():
            raise UnfitError
        return choices

    def _filter(self, among: _Selection, choices: Choices) -> _Selection:
        described, step = self._described, among.step
        entry = self._rng.choice(choices.nonzero()[0].tolist())
        for attribute, value in zip(ATTRIBUTES, described.entries[entry], strict=True):
            if value is not None:
                step = self._emit(f"filter_{attribute}", step, arguments=(value,))
        unrelated = tuple([described.among(entry, each) for each in among.unrelated])
        return _Selection(step, described.among(entry, among.objects), unrelated)

    def _merge(self, operation: str, left: _Selection, right: _Selection) -> _Selection:
        merge = frozenset[int].union if operation == "union" else frozenset[int].intersection
        objects = merge(left.objects, right.objects)
        unrelated = [merge(each, right.objects) for each in left.unrelated]
        unrelated += [merge(left.objects, each) for each in right.unrelated]
        if objects in unrelated:
            raise UnfitError
        step = self._emit(operation, left.step, right.step)
        return _Selection(step, objects, tuple(unrelated), left.shared_attribute)

    def _emit(self, operation: str, *inputs: int, arguments: tuple[str, ...] = ()) -> int:
        self._steps.append((operation, arguments, inputs))
        return len(self._steps) - 1
