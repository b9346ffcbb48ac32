"""One program on one example, step by step, by the network or by the symbolic executor."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias, cast

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from neurosym.data.answers import spell, unspell
from neurosym.data.examples import Example
from neurosym.data.regions import showing_tokens
from neurosym.engine.trace import Trace
from neurosym.engine.values import Value
from neurosym.language.interpreter import Semantics, step_values
from neurosym.language.program import Program, Ref
from neurosym.language.signatures import CLASS_READOUT, Type
from neurosym.model.parts import Executor, ModelParts
from neurosym.model.symbolic import perceived_scenes
from neurosym.support.errors import ExecutionError, NeurosymError, brief, plural, suggestion

StepValue: TypeAlias = str | int | frozenset[int] | None
"""A class, a token's index, a set of them, or None for a type that has no read-out."""


class Execution(NamedTuple):
    """The steps' values, up to the one that met the ``error`` if there is one."""

    values: list[StepValue]
    error: ExecutionError | None


class Findings(NamedTuple):
    """The last three are by step: the true value, whether it agrees, and what makes no sense."""

    values: list[StepValue]
    probability: float | None
    trace: Trace | None
    truth: list[StepValue]
    agreement: list[bool]
    failures: dict[int, str]


class Perception:
    """One example, encoded.

    Attributes:
        inputs: What the encoder gave, as a batch of one.
        scene: The scene whose objects the tokens are, in order, if they are any scene's.
        shape: ``(object,)`` or ``(row, column)`` for a TMN's tokens, and otherwise empty.
    """

    @torch.no_grad()
    def __init__(self, model: ModelParts, example: Example) -> None:
        self._domain, self._truth = model.domain, example.scene
        self.inputs: Mapping[str, Tensor] = model.batch([example]).encoded(model.encoder)
        self._looks = not model.preprocessor.modality.reads_scene_of(example)
        self.scene = None if self._looks else example.scene
        if model.detects:
            (self.scene,) = perceived_scenes(self.inputs, model.domain)
        self.shape = tuple(self.inputs["features"].shape[1:-1]) if "features" in self.inputs else ()
        if len(self.shape) == 1 and "mask" in self.inputs:
            self.shape = (int(self.inputs["mask"].sum()),)

    @property
    def names(self) -> Sequence[str]:
        return () if self.scene is None else self._domain.object_names(self.scene)

    def in_words(self, tokens: frozenset[int]) -> str:
        names, indices = self.names, sorted(tokens)
        if names and len(indices) <= 2:
            return ", ".join(f"{names[index]} ({index})" for index in indices) or "nothing"
        noun = "cells" if len(self.shape) == 2 else "objects"
        return f"{noun} {', '.join(map(str, indices))}" if indices else "nothing"

    def regions(self) -> NDArray[np.float32]:
        """Where the tokens' objects are in the image. Empty where that is not known."""
        if "regions" in self.inputs:
            return self.inputs["regions"][0, : self.shape[0]].cpu().numpy()
        try:
            return self._domain.object_regions(self.scene)
        except NeurosymError:
            return np.zeros((0, 3), np.float32)

    def tokens_showing(self, objects: object) -> frozenset[int] | None:
        """Those of one or more objects of the true scene. None if one of them has no token."""
        wanted = sorted(as_set(objects))
        if not (self._looks and wanted):
            return frozenset(wanted)
        regions = torch.from_numpy(self._domain.object_regions(self._truth))
        device = self.inputs["features"].device
        shows = showing_tokens(regions[None].to(device), self.inputs)[0, wanted]
        return frozenset(shows.nonzero()[:, 1].tolist()) if shows.any(1).all() else None


def as_set(objects: object) -> frozenset[int]:
    """An object's index, or several."""
    return frozenset([objects] if isinstance(objects, int) else cast(Iterable[int], objects))


@attrs.frozen(eq=False)
class Inspection:
    """``outputs`` replace those of the network's steps, and ``values`` those of the executor's."""

    model: ModelParts
    example: Example
    program: Program
    perception: Perception
    executor: Executor
    warnings: Sequence[str]
    outputs: Mapping[int, Value] = attrs.field(factory=dict)
    values: Mapping[int, object] = attrs.field(factory=dict)

    def type_of(self, step: int) -> Type:
        return self.model.language.schema.types[self.program.steps[step].type]

    @torch.no_grad()
    def run(self) -> Findings:
        trace = probability = None
        if self.executor == "neural":
            inputs, network = self.perception.inputs, self.model.network
            (trace,) = network.trace(inputs, [self.program], replace=self.outputs)
            values = [self._read(index, traced.logits) for index, traced in enumerate(trace.steps)]
            logits, last = trace.steps[-1].logits, values[-1]
            if isinstance(logits, Tensor) and isinstance(last, str):
                probability = float(logits.softmax(0)[network.vocabulary.answer_ids[last]])
        else:
            values, error = self._execute_on_perception(guessing=True)
            if error:
                raise error
        truth = Execution([], None)
        if (
            self.example.scene is not None
            and self.model.domain.semantics
            and not self.model.routine
        ):
            truth = self._execute(self.model.domain.semantics, self.example.scene, {})
        agreement = self._agreement(values, truth.values)
        return Findings(values, probability, trace, truth.values, agreement, self._failures(truth))

    def describe(self, value: StepValue) -> str:
        is_class = value is None or isinstance(value, str)
        return str(value or "") if is_class else self.perception.in_words(as_set(value))

    def _failures(self, truth: Execution) -> dict[int, str]:
        """The network answers anything, so the executor tells whether the question makes sense."""
        tried = Execution([], None)
        if truth.error and not self.values:
            tried = truth
        elif self.perception.scene is not None and self.model.domain.semantics and not self.outputs:
            tried = self._execute_on_perception(guessing=False)
        if tried.error is None:
            return {}
        step = len(tried.values)
        where = f"step {step}, {_nested(self.program, step)}"
        return {step: f"{where}: {tried.error.cause}, so the answer is a guess"}

    def _execute_on_perception(self, *, guessing: bool) -> Execution:
        if self.perception.scene is None or not self.model.domain.semantics:
            raise NeurosymError(
                "the symbolic executor needs a model that sees objects, and semantics"
            )
        guesses = self.model.domain.guesses if guessing else {}
        return self._execute(
            {**self.model.domain.semantics, **guesses}, self.perception.scene, self.values
        )

    def _agreement(self, ours: Sequence[StepValue], truth: Sequence[StepValue]) -> list[bool]:
        """For each step that has a true value. Objects are matched by their place in the image."""
        return [
            own == true
            if own is None or isinstance(own, str)
            else as_set(own) == self.perception.tokens_showing(true)
            for own, true in zip(ours, truth, strict=False)
        ]

    def symbolic(self, step: int, value: object) -> object:
        """A user's value for a step, checked, in the executor's form."""
        declared, count = self.type_of(step), math.prod(self.perception.shape)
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
        return int(logits.argmax()) if all(self.perception.shape) else frozenset()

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


def _nested(program: Program, index: int, depth: int = 5) -> str:
    step = program.steps[index]
    inputs = (
        _nested(program, ref.step, depth - 1) if depth else str(Ref(ref.step))
        for ref in step.inputs
    )
    return f"{step.label}({', '.join(inputs)})"
