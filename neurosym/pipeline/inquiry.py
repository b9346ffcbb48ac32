"""One program on one example, step by step, by the network or by the symbolic executor."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
import torch
from torch import Tensor

from neurosym.data.answers import spell, unspell
from neurosym.data.examples import Example
from neurosym.engine.trace import Trace
from neurosym.engine.values import Value
from neurosym.language.interpreter import Semantics, step_values
from neurosym.language.program import Program
from neurosym.language.signatures import CLASS_READOUT, Type
from neurosym.pipeline.model import Model
from neurosym.pipeline.sight import Sight, as_set
from neurosym.support.errors import ExecutionError, NeurosymError, brief, plural, suggestion

StepValue: TypeAlias = str | int | frozenset[int] | None
"""A class, a token's index, a set of them, or None for a type that has no read-out."""


class Execution(NamedTuple):
    """The steps' values, up to the one that met the ``error`` if there is one."""

    values: list[StepValue]
    error: ExecutionError | None


@attrs.frozen(kw_only=True, eq=False)
class Inquiry:
    """``outputs`` replace those of the network's steps, and ``values`` those of the executor's."""

    model: Model
    example: Example
    program: Program
    sight: Sight
    outputs: Mapping[int, Value] = attrs.field(factory=dict)
    values: Mapping[int, object] = attrs.field(factory=dict)

    def type_of(self, step: int) -> Type:
        return self.model.language.schema.types[self.program.steps[step].type]

    @torch.no_grad()
    def trace(self) -> Trace:
        return self.model.network.trace(self.sight.inputs, [self.program], replace=self.outputs)[0]

    def read(self, trace: Trace) -> list[StepValue]:
        return [self._read(index, traced.logits) for index, traced in enumerate(trace.steps)]

    def execute_on_sight(self, *, guessing: bool) -> Execution:
        if self.sight.scene is None or not self.model.domain.semantics:
            raise NeurosymError(
                "the symbolic executor needs a model that sees objects, and semantics"
            )
        guesses = self.model.domain.guesses if guessing else {}
        return self._execute(
            {**self.model.domain.semantics, **guesses}, self.sight.scene, self.values
        )

    def execute_on_truth(self) -> Execution:
        if self.example.scene is None or not self.model.domain.semantics or self.model.routine:
            return Execution([], None)
        return self._execute(self.model.domain.semantics, self.example.scene, {})

    def agreement(self, ours: Sequence[StepValue], truth: Sequence[StepValue]) -> list[bool]:
        """For each step that has a true value. Objects are matched by their place in the image."""
        return [
            own == true
            if own is None or isinstance(own, str)
            else as_set(own) == self.sight.tokens_showing(true)
            for own, true in zip(ours, truth, strict=False)
        ]

    def symbolic(self, step: int, value: object) -> object:
        """A user's value for a step, checked, in the executor's form."""
        declared, count = self.type_of(step), math.prod(self.sight.shape)
        if declared.readout == CLASS_READOUT:
            word = spell(value, declared.values)
            if declared.values and word not in declared.values:
                hint = suggestion(word, declared.values)
                raise NeurosymError(f"{brief(value)} is not a value of its type{hint}")
            return unspell(word)
        several = isinstance(value, set | frozenset | list | tuple)
        items = list(value) if isinstance(value, set | frozenset | list | tuple) else [value]
        indices = [
            int(each) for each in items if isinstance(each, int | np.integer) and 0 <= each < count
        ]
        if several != (declared.readout == "set") or len(indices) < len(items):
            wanted = "a set of indices" if declared.readout == "set" else "an index"
            raise NeurosymError(
                f"expected {wanted} among {plural(count, 'object')}, found {brief(value)}"
            )
        return frozenset(indices) if several else indices[0]

    def _read(self, step: int, logits: Value | None) -> StepValue:
        readout = self.type_of(step).readout
        if not isinstance(logits, Tensor) or readout not in (CLASS_READOUT, "set", "object"):
            return None
        if readout == CLASS_READOUT:
            return self.model.network.vocabulary.likeliest(logits.tolist(), self.type_of(step))
        if readout == "set":
            return frozenset((logits > 0).nonzero().flatten().tolist())
        return int(logits.argmax()) if all(self.sight.shape) else frozenset()

    def _execute(
        self, semantics: Semantics, scene: object, given: Mapping[int, object]
    ) -> Execution:
        values: list[StepValue] = []
        try:
            for index, value in enumerate(step_values(self.program, semantics, scene, given)):
                declared, target = self.type_of(index), self.model.domain.step_target(value)
                if declared.readout == CLASS_READOUT:
                    values.append(spell(target, declared.values))
                elif declared.readout in ("set", "object"):
                    values.append(target if isinstance(target, int) else as_set(target))
                else:
                    values.append(None)
        except ExecutionError as error:
            return Execution(values, error)
        return Execution(values, None)
