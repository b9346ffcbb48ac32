"""One program on one example, step by step, and beside the true scene if there is one."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import attrs
import torch
from torch import Tensor

from neurosym.data.answers import spell, unspell
from neurosym.data.boxes import scene_boxes, token_boxes
from neurosym.data.domain import Paraphrasing
from neurosym.engine.values import Value
from neurosym.explain.comparison import object_difference
from neurosym.explain.page import Panel
from neurosym.explain.tokens import TokenLayout, as_set
from neurosym.language.program import Program
from neurosym.model.answer import Answer, StepValue
from neurosym.model.built_in_executors import NetworkExecutor, SymbolicExecutor
from neurosym.model.calibration import Calibration, joined
from neurosym.model.evidence import checked_exactly, execution_evidence, scene_of_tokens
from neurosym.model.executor import EncodedBatch, Execution, Executor
from neurosym.model.parsing import ParsedExample
from neurosym.model.prediction import execute
from neurosym.model.readings import QuestionReading
from neurosym.model.reporting import report_page
from neurosym.model.symbolic import ExactValues, exact_values, step_place
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, RecordError, brief, located, plural, suggestion

_CLOSE = 0.15  # the probability at which another reading is worth showing
_POOR_SCORE, _POOR_FIT = 0.01, "nothing fits well, so this is a guess"
_NO_READOUTS = (
    "the model learned from answers alone, so it has no trained read-outs, "
    "and the steps' values are not shown"
)


@attrs.frozen(eq=False)
class Inspection:
    """A batch of one example, which any number of executors can answer without encoding it again.

    Attributes:
        layout: What the network's tokens stand for.
        parsed: How its question was read.
        image_warnings: Every answer repeats these.
        untrained: The read-outs that never learned to show a step's value.
    """

    batch: EncodedBatch
    layout: TokenLayout
    parsed: ParsedExample
    image_warnings: Sequence[str]
    calibration: Calibration
    untrained: Collection[str]

    @torch.no_grad()
    def answer(self, executor: Executor) -> Answer:
        batch, (example,), (program,) = self.batch, self.batch.examples, self.batch.programs
        if executor.reads_scenes and scene_of_tokens(batch, 0) is None:
            title, cause = executor.title or "this executor", "this model perceives no whole scene"
            raise NeurosymError(f"{title} runs on a scene's objects, but {cause}")
        (result,) = execute(executor, batch, steps=True)
        if isinstance(result, RecordError):
            raise result
        known = [
            *result.steps[: len(program) - 1],
            *[None] * (len(program) - 1 - len(result.steps)),
        ]
        hidden = self._unreadable_steps() if result.trace else []
        known = [None if step in hidden else value for step, value in enumerate(known)]
        values = self._parsed([*known, result.answer])

        truth = ExactValues([])
        if example.scene is not None and batch.domain.semantics and not batch.preprocessor.routine:
            truth = exact_values(batch.domain, program, example.scene)
        panels = self._panels(values, self._parsed(truth.values))
        for step in _replaced(executor):
            panels[step] = attrs.evolve(panels[step], note="replaced")
        exact, scores = self._checked(executor, truth), self._add_scores(result, panels)
        warnings = (*self.parsed.warnings, *self.image_warnings, *result.warnings, *scores)
        warnings += (_NO_READOUTS,) * bool(hidden)
        for step, warning in exact.doubts(program).items():
            panels[step] = attrs.evolve(panels[step], note=warning)
            warnings += () if warning in warnings else (warning,)

        answer = self._spelt(values[-1]) or panels[-1].value
        evidence = joined(self.parsed.evidence, execution_evidence(batch, 0, result, exact), answer)
        if evidence:
            evidence = {**evidence, "odd image": len(self.image_warnings)}
        return Answer(
            answer=answer,
            confidence=self.calibration.confidence(evidence),
            paraphrase=self._paraphrase(program) if example.question else None,
            runner_up=self._runner_up(),
            probability=result.confidence,
            question=example.question,
            program=program,
            objects=tuple(self.layout.names),
            values=cast(tuple[StepValue, ...], tuple(values)),
            warnings=warnings,
            trace=result.trace,
            first_disagreement=next((i for i, each in enumerate(panels) if each.difference), None),
            descriptions=[each.value for each in panels],
            rerun=partial(self._with_replacement, executor),
            page=partial(report_page, batch, self.layout, executor, result, panels),
        )

    def _unreadable_steps(self) -> list[int]:
        types, earlier = self.batch.preprocessor.readouts.types, self._program.steps[:-1]
        return [i for i, step in enumerate(earlier) if types[step.type].readout in self.untrained]

    def _spelt(self, answer: object) -> str:
        """Nothing for objects, whose indices would mean little here without their names."""
        readouts, result = self.batch.preprocessor.readouts, self._program.result_type
        if answer is None or readouts.over_objects(result):
            return ""
        return spell(answer, readouts.types[result].values)

    def _add_scores(self, result: Execution, panels: list[Panel]) -> list[str]:
        """Shows the scores that modules have recorded, and returns a warning of a poor one."""
        warnings = []
        for step, traced in enumerate(result.trace.steps if result.trace else ()):
            if (score := traced.recorded.get("score")) is None:
                continue
            note = _POOR_FIT if score < _POOR_SCORE else panels[step].note
            value = f"{panels[step].value}; score {float(score):.2f}"
            panels[step] = attrs.evolve(panels[step], value=value, note=note)
            if note == _POOR_FIT:
                warnings.append(f"{step_place(self._program, step)}: {_POOR_FIT}")
        # To find nothing is a good reason for no, and a yes may rest on another branch.
        answer = self._spelt(result.answer)
        branches = any(len(step.inputs) > 1 for step in self._program.steps)
        return [] if answer == "no" or (answer == "yes" and branches) else warnings[:1]

    def _parsed(self, values: Sequence[object]) -> list[object]:
        parsed: list[object] = [None] * len(values)
        for index, (value, step) in enumerate(zip(values, self._program.steps, strict=False)):
            with suppress(RecordError):  # a value that its read-out cannot show is left blank
                parsed[index] = self.batch.preprocessor.readouts.parse(value, step.type)
        return parsed

    def _panels(self, values: Sequence[object], truth: Sequence[object]) -> list[Panel]:
        panels = []
        for index, (step, value) in enumerate(zip(self._program.steps, values, strict=True)):
            readout = self.batch.preprocessor.readouts.of(step.type)
            if readout is None or value is None:
                panels.append(Panel())
                continue
            words, true = readout.describe(value, self.layout), [*truth[index:], None][0]
            if true is None:
                panels.append(Panel(value=words))
                continue
            if readout.over_objects:
                difference = self._object_difference(as_set(value), as_set(true))
            else:
                wanted = readout.describe(true, self.layout)
                difference = "" if words == wanted else f"The executor has {wanted}."
            panels.append(Panel(value=words, agrees=not difference, difference=difference))
        return panels

    def _object_difference(self, selected: frozenset[int], true: frozenset[int]) -> str:
        """Objects in an image are matched by their boxes."""
        batch, (example,) = self.batch, self.batch.examples
        wanted = {index: frozenset([index]) for index in true}
        if true and not batch.preprocessor.modality.reads_scene_of(example):
            showing = batch.tokens_by_object(0)
            wanted = {index: showing[index] for index in true}
        names = batch.domain.object_names(example.scene)
        return object_difference(selected, wanted, names, self.layout)

    def _checked(self, executor: Executor, truth: ExactValues) -> ExactValues:
        replaced = _replaced(executor)
        if truth.error and not (replaced and executor.reads_scenes):
            return truth
        if replaced and not executor.reads_scenes:
            return ExactValues([])
        return checked_exactly(self.batch, 0, scene_of_tokens(self.batch, 0), replaced)

    def _paraphrase(self, program: Program) -> str | None:
        domain = self.batch.domain
        return domain.paraphrase(program) if isinstance(domain, Paraphrasing) else None

    def _runner_up(self) -> QuestionReading | None:
        readings = self.parsed.readings
        rival = next((each for each in readings if each.answer != readings[0].answer), None)
        if rival is None or rival.probability < _CLOSE:
            return None
        return attrs.evolve(rival, paraphrase=self._paraphrase(rival.program))

    def _with_replacement(self, last: Executor, step: int, value: object) -> Answer:
        require_within("step", step, 0, len(self._program))
        if isinstance(value, Tensor) or (isinstance(value, tuple) and hasattr(value, "_fields")):
            outputs = last.replaced if isinstance(last, NetworkExecutor) else {}
            return self.answer(NetworkExecutor({**outputs, step: cast(Value, value)}))
        values = last.replaced if isinstance(last, SymbolicExecutor) else {}
        with located(f"step {step}"):
            checked = self._symbolic(value, self._program.steps[step].type)
        return self.answer(SymbolicExecutor({**values, step: checked}))

    def _symbolic(self, given: object, type_name: str) -> object:
        """A user's value for a step, checked, in the form that semantics take."""
        readouts = self.batch.preprocessor.readouts
        value, allowed = readouts.parse(given, type_name), readouts.types[type_name].values
        if value is None or (allowed and value not in allowed):
            hint = suggestion(str(value), allowed)
            raise NeurosymError(f"{brief(given)} is not a value of its type{hint}")
        count = self.layout.count
        if readouts.over_objects(type_name) and max(as_set(value), default=-1) >= count:
            among = plural(count, "object")
            raise NeurosymError(f"expected indices among {among}, found {brief(given)}")
        return unspell(value) if isinstance(value, str) else value

    @property
    def _program(self) -> Program:
        return self.batch.programs[0]


def token_layout(batch: EncodedBatch, aspect: float) -> TokenLayout:
    """For a batch of one example, whose image has this width over height."""
    inputs, scene = batch.inputs, scene_of_tokens(batch, 0)
    shape = tuple(inputs["features"].shape[1:-1]) if "features" in inputs else ()
    if len(shape) == 1 and "mask" in inputs:
        shape = (int(inputs["mask"].sum()),)
    names = (
        batch.token_names(0)[: math.prod(shape)]
        if scene is None
        else batch.domain.object_names(scene)
    )
    layout = TokenLayout(shape=shape, names=names)
    if "window" in inputs:
        layout = attrs.evolve(layout, window=inputs["window"][0].tolist())
    if (found := token_boxes(inputs, aspect)) is not None:
        return attrs.evolve(layout, boxes=found[0, : layout.count].float().cpu().numpy())
    with suppress(NeurosymError):  # not every scene says where its objects are
        return attrs.evolve(layout, boxes=scene_boxes(batch.domain, scene, aspect).numpy())
    return layout


def _replaced(executor: Executor) -> Mapping[int, object]:
    return executor.replaced if isinstance(executor, NetworkExecutor | SymbolicExecutor) else {}
