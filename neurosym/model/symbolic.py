"""Answers from scenes, with no network."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from neurosym.data.answers import spell
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid, Prediction
from neurosym.language.interpreter import execute
from neurosym.language.language import Language
from neurosym.support.errors import NeurosymError, RecordError, located

if TYPE_CHECKING:
    from torch import Tensor


def solve(
    examples: Iterable[Example | Invalid],
    language: Language,
    domain: Domain,
    *,
    lenient: bool = False,
) -> Iterator[Prediction]:
    """Answer each example from its scene, with the symbolic executor.

    ``lenient`` is for perceived scenes, where a step with no value is the detector's mistake.
    """
    semantics = {**domain.semantics, **domain.guesses} if lenient else domain.semantics
    if not domain.semantics:
        raise NeurosymError(f"the domain of {language.name} has no symbolic semantics")
    for example in examples:
        if isinstance(example, Invalid):
            yield Prediction(example=example, error=example.error)
            continue
        try:
            with located(example.place):
                if example.program is None or example.scene is None:
                    raise RecordError("the symbolic executor needs a program and a scene")
                result = execute(example.program, semantics, example.scene)[-1]
        except RecordError as error:
            yield Prediction(example=example, error=str(error))
        else:
            answers = language.schema.types[example.program.result_type].values
            yield Prediction(example=example, answer=spell(domain.step_target(result), answers))


def perceived_scenes(inputs: "Mapping[str, Tensor]", domain: Domain) -> list[object]:
    """A scene for each row of a detector's output."""
    tokens, found = inputs["features"].float().cpu().numpy(), inputs["mask"].cpu().numpy()
    return [domain.perceived_scene(each[mask]) for each, mask in zip(tokens, found, strict=True)]
