"""New examples from old, for a tenth of the cost of generating them.

An answer holds when colours, materials and shapes are renamed, the objects are put in another
order, and the floor is turned by quarters, if the question is changed to match.
"""

from collections.abc import Mapping, Sequence
from random import Random

import attrs

from neurosym.data.examples import Example
from neurosym.domains.clevr.scene import (
    ATTRIBUTES,
    DIRECTIONS,
    Scene,
    SceneObject,
    spatial_relationships,
)
from neurosym.domains.clevr.wording import in_english
from neurosym.language.program import Program, Step

_COMPASS = "right", "behind", "left", "front"  # anticlockwise


def transformed(examples: Sequence[Example], rng: Random) -> list[Example]:
    """For generated examples with no image. Those of one scene still share theirs."""
    scenes: dict[str, tuple[Scene, Mapping[str, str]]] = {}
    result = []
    for each in examples:
        assert isinstance(each.scene, Scene)
        assert each.program
        assert each.answer
        if each.subject not in scenes:
            scenes[each.subject] = _transformed_scene(each.scene, rng)
        scene, names = scenes[each.subject]
        program = Program(tuple([_renamed(step, names) for step in each.program.steps]))
        question, answer = in_english(program, rng), names.get(each.answer, each.answer)
        result.append(
            attrs.evolve(each, scene=scene, program=program, question=question, answer=answer)
        )
    return result


def _transformed_scene(scene: Scene, rng: Random) -> tuple[Scene, Mapping[str, str]]:
    """With what each word of a question becomes."""
    quarters = rng.randrange(4)
    names = dict(zip(_COMPASS, _COMPASS[quarters:] + _COMPASS[:quarters], strict=True))
    for values in (ATTRIBUTES[each] for each in ("color", "material", "shape")):
        names.update(zip(values, rng.sample(values, len(values)), strict=True))

    objects, positions = [], []
    for each in rng.sample(scene.objects, len(scene.objects)):
        x, y, z = each.position or ()
        turned = complex(x, y) * 1j**quarters
        positions.append((turned.real, turned.imag, z))
        looks = names[each.color], names[each.material], names[each.shape]
        objects.append(SceneObject(each.size, *looks, positions[-1]))
    return Scene(tuple(objects), spatial_relationships(positions, DIRECTIONS), DIRECTIONS), names


def _renamed(step: Step, names: Mapping[str, str]) -> Step:
    if not step.arguments:
        return step
    (word,) = map(str, step.arguments)
    return Step(step.operation, (names.get(word, word),), step.inputs, step.type)
