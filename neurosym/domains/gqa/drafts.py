"""A question in the making: GQA's own steps, their values, and phrases that pick out objects."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple, TypeVar, cast

from neurosym.data.balancing import UnfitError
from neurosym.data.terms import Term
from neurosym.domains.gqa.official import official_term
from neurosym.domains.gqa.scene import LEFT_OF, RIGHT_OF, SceneGraph
from neurosym.domains.gqa.semantics import ANYTHING, SEMANTICS, Objects
from neurosym.domains.gqa.world import World
from neurosym.language.english import singular

T = TypeVar("T")

SIDES = {"hposition": ("left", "right"), "vposition": ("top", "bottom")}


class Phrase(NamedTuple):
    """A noun phrase without its article, and the step that finds what it means."""

    text: str
    step: int


class Link(NamedTuple):
    """A relation between an object and an ``anchor``. ``role`` is the object's: s or o."""

    relation: str
    role: str
    anchor: int


class Draft:
    def __init__(self, world: World, scene: SceneGraph, rng: Random) -> None:
        self.world = world
        self.scene = scene
        self.rng = rng
        self.steps: list[dict[str, object]] = []
        self.terms: list[Term] = []
        self.values: list[object] = []

    def add(self, operation: str, argument: str = "", *inputs: int) -> int:
        """Append a step and run it. Raises `ExecutionError` if it has no value."""
        term = official_term(operation, argument, inputs)
        values = [self.values[source] for source in inputs]
        value = SEMANTICS[term.operation](self.scene, *term.arguments, *values)
        if operation in ("select", "relate"):
            ids = ",".join(self.scene.objects[i].id for i in sorted(cast(Objects, value)))
            argument += f" ({ids or '-'})"
        return self._append(operation, argument, term, value)

    def record(self, operation: str, argument: str, inputs: tuple[int, ...], value: object) -> int:
        """Append a step whose value is known."""
        return self._append(operation, argument, official_term(operation, argument, inputs), value)

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise UnfitError
        return self.rng.choice(options)

    def any_object(self, besides: int | None = None) -> int:
        return self.pick([i for i in range(len(self.scene.objects)) if i != besides])

    def name(self, index: int) -> str:
        return singular(self.scene.objects[index].name)

    def categories(self, index: int) -> Sequence[str]:
        return self.world.categories[self.name(index)]

    def category(self, index: int) -> str:
        categories = self.categories(index)
        return categories[0] if len(categories) == 1 else self.pick(categories)

    def noun(self, index: int) -> str:
        """An object's name or, less often, its category."""
        by_name = self.rng.random() < 0.7 or not self.categories(index)
        return self.name(index) if by_name else self.category(index)

    def attributes(self, index: int) -> dict[str, str]:
        """An object's value of each kind that it has."""
        return {self.world.kinds[each]: each for each in self.scene.objects[index].attributes}

    def values_of(self, kind: str) -> Sequence[str]:
        return SIDES.get(kind) or self.world.attributes[kind]

    def traits(self, index: int) -> dict[str, str]:
        """Its attributes, and its sides of the image."""
        extent = self.scene.extent(index) or ()
        sides = {kind: SIDES[kind][at > 0.5] for kind, at in zip(SIDES, extent, strict=False)}
        return self.attributes(index) | sides

    def link(self, index: int) -> Link:
        """One of an object's relations. Left and right are the most, so they are drawn less."""
        links = [Link(name, "s", other) for name, other in self.scene.objects[index].relations]
        links += [
            Link(name, "o", other)
            for other, each in enumerate(self.scene.objects)
            for name, target in each.relations
            if target == index
        ]
        sideways = self.rng.random() < 0.25
        return self.pick([e for e in links if (e.relation in (LEFT_OF, RIGHT_OF)) == sideways])

    def describe(self, index: int, *, hide: Sequence[str] = (), hops: int | None = None) -> Phrase:
        """A phrase that means this object alone, and names none of the kinds in ``hide``."""
        if hops is None:
            hops = self.rng.choices((0, 1, 2), (6, 3, 1))[0]
        noun = self.category(index) if "name" in hide else self.noun(index)
        if hops:
            link = self.link(index)
            phrase = self.follow(link, noun, self.describe(link.anchor, hops=hops - 1))
        else:
            phrase = Phrase(noun, self.add("select", noun))
        traits = [trait for trait in self.traits(index).items() if trait[0] not in hide]
        for kind, value in self.rng.sample(traits, len(traits)):
            if len(rivals := cast(Objects, self.values[phrase.step]) - {index}) == 0:
                break
            others = sorted({self.traits(i).get(kind, value) for i in rivals} - {value})
            if others and kind not in SIDES and self.rng.random() < 0.2:
                phrase = self.narrow(phrase, kind, self.pick(others), negated=True)
            elif others:
                phrase = self.narrow(phrase, kind, value)
        if self.values[phrase.step] != {index}:
            raise UnfitError
        return phrase

    def follow(self, link: Link, noun: str, anchor: Phrase) -> Phrase:
        step = self.add("relate", f"{noun},{link.relation},{link.role}", anchor.step)
        noun = "thing" if noun == ANYTHING else noun
        if link.role == "s":
            return Phrase(f"{noun} that is {link.relation} the {anchor.text}", step)
        return Phrase(f"{noun} that the {anchor.text} is {link.relation}", step)

    def narrow(self, phrase: Phrase, kind: str, value: str, *, negated: bool = False) -> Phrase:
        step = self.add(f"filter {kind}", f"not({value})" if negated else value, phrase.step)
        if negated:
            return Phrase(f"non-{value} {phrase.text}", step)
        return Phrase(f"{value} {phrase.text}", step)

    def _append(self, operation: str, argument: str, term: Term, value: object) -> int:
        inputs = list(term.inputs)
        self.steps.append({"operation": operation, "dependencies": inputs, "argument": argument})
        self.terms.append(term)
        self.values.append(value)
        return len(self.steps) - 1
