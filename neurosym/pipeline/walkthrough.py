"""What a network made of each step, beside what the symbolic executor says."""

from collections.abc import Iterable
from typing import cast

import attrs
from torch import Tensor

from neurosym.data.answers import spell
from neurosym.data.examples import Example
from neurosym.engine.trace import StepTrace
from neurosym.language.interpreter import execute
from neurosym.language.program import Step
from neurosym.language.signatures import CLASS_READOUT
from neurosym.pipeline.model import Model


@attrs.frozen(kw_only=True)
class StepComparison:
    step: Step
    network: str
    executor: str


def walk_through(model: Model, example: Example) -> list[StepComparison]:
    """For a model on object tokens, and an example that has its scene."""
    trace = model.trace(example)
    values = execute(trace.program, model.domain.semantics, example.scene)
    rows = []
    for traced, value in zip(trace.steps, values, strict=True):
        declared, target = (
            model.language.schema.types[traced.step.type],
            model.domain.step_target(value),
        )
        if declared.readout == "set":
            target = set(cast(Iterable[int], target))
        rows.append(
            StepComparison(
                step=traced.step,
                network=_reading(model, traced, declared.readout),
                executor=spell(target, declared.values),
            )
        )
    return rows


def _reading(model: Model, traced: StepTrace, readout: str | None) -> str:
    if not isinstance(traced.logits, Tensor):
        return ""
    if readout == "set":
        return spell(set((traced.logits > 0).nonzero().flatten().tolist()))
    best = int(traced.logits.argmax())
    return model.network.vocabulary.answers[best] if readout == CLASS_READOUT else str(best)
