"""The built-in executors: the model's network, and the domain's exact semantics."""

from collections.abc import Mapping

from torch import Tensor

from neurosym.engine.trace import Trace
from neurosym.engine.values import Value
from neurosym.language.program import Program
from neurosym.model.executor import EncodedBatch, Execution, Executor
from neurosym.model.readout import Decoded
from neurosym.model.symbolic import exact_values, require_semantics
from neurosym.support.errors import RecordError, located


class NetworkExecutor(Executor):
    """``replaced`` gives some steps, by index, another output."""

    title = "the network"

    def __init__(self, replaced: Mapping[int, Value] = {}) -> None:
        self.replaced = replaced

    def run(self, batch: EncodedBatch, *, steps: bool) -> list[Execution]:
        inputs = batch.inputs
        with located(batch.examples[0].place), batch.autocast():
            if not steps:
                return _answers(batch)
            traces = batch.network.trace(inputs, batch.programs, replace=self.replaced)
        return [_traced(batch, example, trace) for example, trace in enumerate(traces)]


class SymbolicExecutor(Executor):
    """Exact, on hard decisions, as NS-VQA is. ``replaced`` gives some steps another value."""

    title = "the symbolic executor"
    reads_scenes = True

    def __init__(self, replaced: Mapping[int, object] = {}) -> None:
        self.replaced = replaced

    def run(self, batch: EncodedBatch, *, steps: bool) -> list[Execution | RecordError]:
        require_semantics(batch.domain, batch.network.language)
        # A step with no value is a detector's mistake; and where steps are shown, it is named.
        guessing = batch.detected or steps

        def execute(place: str, program: Program, scene: object) -> Execution | RecordError:
            exact = exact_values(
                batch.domain, program, scene, guessing=guessing, replaced=self.replaced
            )
            if exact.error:
                exact.error.places.insert(0, place)
                return exact.error
            values, warnings = exact.values, exact.warnings(program)
            return Execution(answer=values[-1], steps=values if steps else (), warnings=warnings)

        places = (example.place for example in batch.examples)
        return list(map(execute, places, batch.programs, batch.scenes))


def _answers(batch: EncodedBatch) -> list[Execution]:
    for program in batch.programs:
        batch.preprocessor.readouts.of_answer(program.result_type)
    decoded: dict[int, Decoded] = {}
    for logits, examples, _ in batch.network.outputs(batch.inputs, batch.programs).answers.values():
        if not logits.isfinite().all():
            raise RecordError("the network's output is not finite; are its numbers in range?")
        for example, row in zip(examples.tolist(), logits.cpu(), strict=True):
            decoded[example] = batch.decode(row, example)
    in_order = (decoded[example] for example in range(len(decoded)))
    return [Execution(answer=value, confidence=confidence) for value, confidence in in_order]


def _traced(batch: EncodedBatch, example: int, trace: Trace) -> Execution:
    decoded = [
        batch.decode(each.logits, example, step)
        if isinstance(each.logits, Tensor)
        else Decoded(None)
        for step, each in enumerate(trace.steps)
    ]
    values = [each.value for each in decoded]
    return Execution(
        answer=values[-1], confidence=decoded[-1].confidence, steps=values, trace=trace
    )
