"""From an executor's results to predictions."""

import functools
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import attrs
from PIL import Image

from neurosym.data.answers import spell
from neurosym.data.domain import InputWarnings
from neurosym.data.examples import Example, Prediction
from neurosym.data.images import Embedded, ImageSource, load_image
from neurosym.explain.tokens import as_set
from neurosym.model.evidence import checked_exactly, execution_evidence, scene_of_tokens
from neurosym.model.executor import EncodedBatch, Execution, Executor
from neurosym.model.preprocessing import Preprocessor
from neurosym.support.errors import NeurosymError, RecordError, brief, located, plural

_OWN_NUMBERS = "objects are numbered as the model saw them; for the scene's numbers, give --scenes"


def execute(
    executor: Executor, batch: EncodedBatch, *, steps: bool
) -> Sequence[Execution | RecordError]:
    results = executor.run(batch, steps=steps)
    if len(results) != len(batch.programs):
        programs = plural(len(batch.programs), "program")
        raise NeurosymError(f"the executor gave {len(results)} results for {programs}")
    if not all(isinstance(each, Execution | RecordError) for each in results):
        raise NeurosymError(f"an executor must give Executions, but it gave {brief(results)}")
    return results


def predictions(
    executor: Executor, batch: EncodedBatch, examples: Sequence[Example]
) -> list[Prediction | RecordError]:
    """``examples`` are those of the batch, with their answers. No confidence is set yet."""
    # Without a detector, an executor that reads scenes is given the true ones.
    looks = batch.detected or not executor.reads_scenes
    signs = functools.cache(functools.partial(_image_warnings, batch.preprocessor))
    return [
        result
        if isinstance(result, RecordError)
        else _prediction(batch, row, example, result, looks, signs(example.image))
        for row, (example, result) in enumerate(
            zip(examples, execute(executor, batch, steps=False), strict=True)
        )
    ]


def _image_warnings(preprocessor: Preprocessor, image: ImageSource | None) -> tuple[str, ...]:
    """Only a user's own image can be of another world."""
    domain, modality = preprocessor.domain, preprocessor.modality
    if not (
        modality.detects
        and isinstance(image, Path | Embedded)
        and isinstance(domain, InputWarnings)
    ):
        return ()
    return tuple(domain.image_warnings(Image.fromarray(load_image(image, modality.image_size))))


def _prediction(
    batch: EncodedBatch,
    row: int,
    example: Example,
    result: Execution,
    looks: bool,
    signs: tuple[str, ...],
) -> Prediction:
    readouts, modality = batch.preprocessor.readouts, batch.preprocessor.modality
    program = batch.programs[row]
    exact = checked_exactly(batch, row, scene_of_tokens(batch, row) if looks else example.scene)
    type_name = program.result_type
    warnings = tuple(dict.fromkeys([*signs, *result.warnings, *exact.warnings(program)]))

    def text(given: object) -> str:
        value = readouts.parse(given, type_name) if readouts.of(type_name) else given
        return spell(value, readouts.types[type_name].values)

    with located(example.place):
        answer = text(result.answer)
        on_images = looks and modality.kind == "images" and not modality.reads_scene_of(example)
        if on_images and readouts.over_objects(type_name):
            if example.scene is None:
                warnings += (_OWN_NUMBERS,)
            else:
                tokens = as_set(readouts.parse(result.answer, type_name))
                answer = spell(_scene_objects(tokens, batch.tokens_by_object(row)))
    with suppress(RecordError):  # an answer that stands for no value matches none
        if example.answer is not None and (spelt := text(example.answer)) != example.answer:
            example = attrs.evolve(example, answer=spelt)
    evidence = execution_evidence(batch, row, result, exact)
    evidence = {**evidence, "odd image": len(signs)} if signs else evidence
    return Prediction(example=example, answer=answer, warnings=warnings, evidence=evidence)


def _scene_objects(tokens: frozenset[int], showing: Sequence[frozenset[int]]) -> frozenset[int]:
    """A token that shows no object gets a number past the scene's own, and so counts as wrong."""
    strays = range(len(showing), len(showing) + len(tokens.difference(*showing)))
    return frozenset([*(index for index, each in enumerate(showing) if each & tokens), *strays])
