"""What running a program tells of whether its answer is right."""

from collections.abc import Mapping

from neurosym.data.answers import spell
from neurosym.model.calibration import Evidence, surprisal
from neurosym.model.executor import EncodedBatch, Execution
from neurosym.model.symbolic import ExactValues, exact_values


def scene_of_tokens(batch: EncodedBatch, row: int) -> object:
    """The scene whose objects the tokens are, in order, if they are any scene's."""
    own = batch.preprocessor.modality.reads_scene_of(batch.examples[row])
    return batch.scenes[row] if own or batch.detected else None


def checked_exactly(
    batch: EncodedBatch, row: int, scene: object, replaced: Mapping[int, object] = {}
) -> ExactValues:
    """A network answers anything, so exact semantics tell whether the question makes sense."""
    if scene is None or not batch.domain.semantics or batch.preprocessor.routine:
        return ExactValues([])
    return exact_values(batch.domain, batch.programs[row], scene, replaced=replaced)


def execution_evidence(
    batch: EncodedBatch, row: int, result: Execution, exact: ExactValues
) -> Evidence:
    """It is empty if the executor is silent, and there are no exact semantics to compare with."""
    evidence: dict[str, float] = {}
    if result.confidence is not None:
        evidence["executor"] = surprisal(result.confidence)
    if exact.error:
        evidence["no value"] = 1
    elif exact.values:
        evidence["disagreement"] = spell(exact.values[-1]) != spell(result.answer)
    if exact.guesses:
        evidence["loose description"] = 1
    if batch.detected and "certainty" in batch.inputs:
        evidence["detector"] = surprisal(float(batch.inputs["certainty"][row]))
    return evidence
