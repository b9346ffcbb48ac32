"""What can be done with no network: check programs, and answer them from scenes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from neurosym.data.answers import spell
from neurosym.data.domain import Domain
from neurosym.data.examples import Example, Invalid, Prediction, Sources
from neurosym.data.records import looks_like_json
from neurosym.language.interpreter import execute
from neurosym.language.language import Language
from neurosym.support.errors import NeurosymError, RecordError, located
from neurosym.support.reading import open_text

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


def check_file(
    path: Path, language: Language, domain: Callable[[], Domain]
) -> Iterator[str | None]:
    """For each program in a dataset or a text file: what is wrong with it, or None."""
    if looks_like_json(path):
        for example in domain().read(Sources(questions=path), language):
            yield example.error if isinstance(example, Invalid) else None
        return
    count = 0
    for count, (place, text) in enumerate(_program_texts(path), 1):  # noqa: B007
        try:
            with located(place):
                language.parse(text)
        except RecordError as error:
            yield str(error)
        else:
            yield None
    if not count:
        raise NeurosymError("the file holds no programs", at=path)


def _program_texts(path: Path) -> Iterator[tuple[str, str]]:
    with open_text(path) as file:
        if path.suffix.lower() == ".routine":
            yield str(path), file.read()
            return
        for number, line in enumerate(file, 1):
            if line.strip() and not line.lstrip().startswith("#"):
                yield f"{path}, line {number}", line.rstrip()
