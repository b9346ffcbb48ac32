"""The `nn.Module` that runs any program of a language."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, overload

import numpy as np
import torch
from torch import Tensor, nn

from neurosym.engine.batched import run_batched
from neurosym.engine.blueprint import Blueprint, Part
from neurosym.engine.compiling import Compiler
from neurosym.engine.devices import uploaded
from neurosym.engine.inputs import Inputs, SharedInputs, named_inputs
from neurosym.engine.module import ModuleKind, ModuleSpec, Rows, Shortcuts
from neurosym.engine.plan import Plan, Planner, Role, Savings, Target
from neurosym.engine.products import gains_from_onednn
from neurosym.engine.reference import run_one_by_one
from neurosym.engine.runner import Outcome, Runner
from neurosym.engine.structures import Structure
from neurosym.engine.trace import Trace, assemble_traces
from neurosym.engine.values import Value
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, located, plural
from neurosym.support.registry import Registry
from neurosym.support.settings import construct


class Readings(NamedTuple):
    """One read-out's ``logits`` for many steps, and the ``examples`` and ``steps`` they are of."""

    logits: Tensor
    examples: Tensor
    steps: Tensor


class StepLogits(NamedTuple):
    """What a loss on every step needs.

    Attributes:
        answers: The last steps' logits.
        steps: Those of all the earlier steps, by read-out name.
        penalty: The sum of what the modules passed to `Call.penalize`.
    """

    answers: Tensor
    steps: dict[str, Readings]
    penalty: Tensor


class Outputs(NamedTuple):
    """As `StepLogits`, but the answers too are by read-out name, so that a batch can mix them."""

    answers: dict[str, Readings]
    steps: dict[str, Readings]
    penalty: Tensor


_collected: ContextVar[list[Tensor] | None] = ContextVar("penalties", default=None)


@contextmanager
def collected_penalties() -> Iterator[list[Tensor]]:
    """Within the block, modules' penalties go into this list, and not into networks' results."""
    token = _collected.set(penalties := list[Tensor]())
    try:
        yield penalties
    finally:
        _collected.reset(token)


def _noting_penalties(outcomes: Iterator[Outcome], own: list[Tensor]) -> Iterator[Outcome]:
    """Passes them on. Their penalties go into ``own``, unless they are being collected."""
    collector = _collected.get()
    for outcome in outcomes:
        (own if collector is None else collector).extend(outcome.penalties())
        yield outcome


class Network(nn.Module):
    """A library's modules, put together anew for each program. Get one from `compose`.

    Attributes:
        language: The language whose programs it runs.
        recompute: Set it to save memory, by running each call again in the backward pass.
    """

    _compiler: Compiler | None = None
    _wide: Container[nn.Module] = ()

    def __init__(
        self,
        language: Language,
        blueprint: Blueprint,
        kinds: Registry[ModuleKind],
        structures: Registry[Structure],
    ) -> None:
        super().__init__()
        self.language: Language = language
        self.recompute: bool = False
        self.blueprint = blueprint
        self._planner = Planner(language.schema, blueprint, structures[blueprint.structure])

        def build(name: str, part: Part) -> nn.Module:
            signatures = {each: language.schema.operations[each] for each in part.operations}
            spec = ModuleSpec(name=name, signatures=signatures, vocabulary=blueprint.vocabulary)
            with located(f"module {name}"):
                return construct(kinds[part.kind], part.settings, spec)

        def build_all(parts: Mapping[str, Part]) -> nn.ModuleDict:
            return nn.ModuleDict({_key(name): build(name, part) for name, part in parts.items()})

        self.stem = None if blueprint.stem is None else build("stem", blueprint.stem)
        self.library = build_all(blueprint.modules)
        self.readouts = build_all(blueprint.readouts)
        parts = self.stem, *self.library.values(), *self.readouts.values()
        self._wide = {each for each in parts if each is not None and gains_from_onednn(each)}

    @property
    def vocabulary(self) -> Vocabulary:
        return self.blueprint.vocabulary

    @property
    def readouts_with_weights(self) -> list[str]:
        names = self.blueprint.readouts
        return [name for name in names if list(self.readouts[_key(name)].parameters())]

    @overload
    def forward(
        self,
        inputs: Inputs,
        programs: Sequence[Program],
        *,
        steps: Literal[False] = False,
        reference: bool = False,
    ) -> Tensor: ...

    @overload
    def forward(
        self,
        inputs: Inputs,
        programs: Sequence[Program],
        *,
        steps: Literal[True],
        reference: bool = False,
    ) -> StepLogits: ...

    def forward(
        self,
        inputs: Inputs,
        programs: Sequence[Program],
        *,
        steps: bool = False,
        reference: bool = False,
    ) -> Tensor | StepLogits:
        """Run ``programs[i]`` on row ``i`` of the inputs.

        Args:
            inputs: For a TMN, ``"features"`` of shape ``(batch, token, feature)`` or
                ``(batch, row, column, feature)``, and an optional boolean ``"mask"`` of shape
                ``(batch, token)`` that is false for padding.
            programs: Any mix of programs whose results have the same read-out.
            steps: Also read out every earlier step, for step supervision.
            reference: Run one example at a time. It is slow, and there to check against.

        Returns:
            Logits: ``(batch, answer)`` over `Vocabulary.answers`, or ``(batch, token)`` for
            programs that end in an object or a set of objects.
        """
        if len(kinds := {self._planner.readout(program) for program in programs}) > 1:
            mixed = " and ".join(sorted(kinds))
            raise NeurosymError(f"a call cannot mix results that are read as {mixed}; use outputs")
        outputs = self.outputs(inputs, programs, steps=steps, reference=reference)
        (answers,) = outputs.answers.values()
        logits = answers.logits.index_select(0, answers.examples.argsort())
        return StepLogits(logits, outputs.steps, outputs.penalty) if steps else logits

    if TYPE_CHECKING:
        __call__ = forward

    def outputs(
        self,
        inputs: Inputs,
        programs: Sequence[Program],
        *,
        steps: bool = False,
        reference: bool = False,
    ) -> Outputs:
        """As `forward`, for programs whose results may have different read-outs."""
        executor = run_one_by_one if reference else run_batched
        read: dict[Role, dict[str, list[Outcome]]] = {"answer": {}, "reading": {}}
        own: list[Tensor] = []
        outcomes = self._run(inputs, programs, executor, steps=steps, plain=reference)
        # Steps' outputs are not kept here, so that each is freed once it has been read.
        for outcome in _noting_penalties(outcomes, own):
            if outcome.target.role in read:
                read[outcome.target.role].setdefault(outcome.target.name, []).append(outcome)
        answers, earlier = (
            {name: _joined(each) for name, each in by_name.items()} for by_name in read.values()
        )
        logits = next(iter(answers.values())).logits
        return Outputs(answers, earlier, torch.stack(own).sum() if own else logits.new_zeros(()))

    def trace(
        self, inputs: Inputs, programs: Sequence[Program], *, replace: Mapping[int, Value] = {}
    ) -> list[Trace]:
        """Run as `forward` does, and keep each step's output, read-out and attention.

        ``replace`` gives some steps, by index, another output, shaped as in a `Trace`.
        """
        for index in replace:
            require_within("a replaced step", index, 0, min(map(len, programs), default=0))
        executor = partial(run_one_by_one, given=replace) if replace else run_batched
        outcomes = self._run(inputs, programs, executor, steps=True, tracing=True)
        outcomes = _noting_penalties(outcomes, own=[])
        return assemble_traces(programs, (each for each in outcomes if each.target.role != "stem"))

    def compile(self, **options: object) -> None:
        """From now on, run each module's body under `torch.compile`, which takes the ``options``.

        Sizes are dynamic. A trace, the reference run, and a module that uses `Call.words`,
        `Call.operation_names` or `Call.only` stay eager.
        """
        self._compiler = Compiler(options)

    def module(self, name: str) -> nn.Module:
        """The module that has this name in the library."""
        return self.library[_key(name)]

    def _run(
        self,
        inputs: Inputs,
        programs: Sequence[Program],
        executor: Callable[[Sequence[Plan], Runner, torch.device], Iterator[Outcome]],
        *,
        steps: bool,
        tracing: bool = False,
        plain: bool = False,
    ) -> Iterator[Outcome]:
        savings = None if tracing or plain else self._savings()
        images = self._shared_images(inputs, savings)
        if images is not None and isinstance(inputs, SharedInputs):
            named = dict(inputs.by_image)
            _check_images(named, images, len(programs))
        else:
            named = named_inputs(inputs)
            _check_batch(named, len(programs))
        first = next(iter(named.values()))
        recompute = self.recompute and torch.is_grad_enabled()
        runner = Runner(self._callee, programs, named, tracing, plain, recompute, self.stem)
        if not (tracing or plain):
            runner = runner._replace(compiler=self._compiler)
            if first.is_cpu and not torch.is_autocast_enabled("cpu"):
                runner = runner._replace(on_onednn=self._wide)
        if self.stem is not None:
            yield (outcome := runner.run(Target("stem", "stem"), _stem_rows(first, images), ()))
            made = outcome.output
            named.update(zip(getattr(made, "_fields", ["stem"]), _fields(made), strict=True))

        plan = partial(self._planner.plan, read_steps=steps, savings=savings)
        if images is None:
            examples: dict[Program, list[int]] = {}
            for index, program in enumerate(programs):
                examples.setdefault(program, []).append(index)
            plans = [plan(program, own, None) for program, own in examples.items()]
        else:
            runner = runner._replace(images=uploaded(images, first.device))
            plans = [plan(each, [index], images[index]) for index, each in enumerate(programs)]
        yield from executor(plans, runner, first.device)

    def _shared_images(self, inputs: Inputs, savings: Savings | None) -> Sequence[int] | None:
        """Each example's image, if the examples of one image can share work."""
        same_start = self.stem is None or _repeatable(self.stem)
        if isinstance(inputs, SharedInputs) and same_start and savings and savings.repeatable:
            return inputs.images
        return None

    def _savings(self) -> Savings:
        modules = {name: self.module(name) for name in self.blueprint.modules}
        readouts = {name: self.readouts[_key(name)] for name in self.blueprint.readouts}
        return Savings(
            {name for name, module in modules.items() if _repeatable(module)},
            {name: m.tokens_read for name, m in readouts.items() if isinstance(m, Shortcuts)},
        )

    def _callee(self, target: Target) -> nn.Module:
        if target.role == "stem" and self.stem is not None:
            return self.stem
        return (self.library if target.role == "step" else self.readouts)[_key(target.name)]


def _key(name: str) -> str:
    """`nn.ModuleDict` refuses dots, and names such as ``type`` that operations may well have."""
    return "module_" + name.replace("%", "%25").replace(".", "%2E")


def _repeatable(module: nn.Module) -> bool:
    return isinstance(module, Shortcuts) and module.repeatable


def _stem_rows(an_input: Tensor, images: Sequence[int] | None) -> Rows:
    table = torch.arange(len(an_input), device=an_input.device)[:, None]
    if images is None:
        return Rows(table, places=())
    return Rows(table, (), uploaded(np.bincount(images, minlength=len(table)), table.device))


def _fields(value: object) -> list[Tensor]:
    parts = value if isinstance(value, tuple) else [value]
    return [part for part in parts if isinstance(part, Tensor)]


def _check_batch(inputs: Mapping[str, Tensor], size: int, row: str = "program") -> None:
    if not inputs or not size:
        raise NeurosymError("a network needs at least one input and one program")
    for name, tensor in inputs.items():
        if tensor.shape[:1] != (size,):
            raise NeurosymError(
                f"the input {name!r} has shape {tuple(tensor.shape)}, but needs a first axis "
                f"of {size} for {plural(size, row)}"
            )


def _check_images(by_image: Mapping[str, Tensor], images: Sequence[int], size: int) -> None:
    if len(images) != size:
        raise NeurosymError(f"found {plural(len(images), 'example')} for {plural(size, 'program')}")
    count = min((len(each) for each in by_image.values()), default=0)
    _check_batch(by_image, count if size else 0, "image")
    for image in min(images), max(images):
        require_within("an example's image", image, 0, count)


def _joined(outcomes: Sequence[Outcome]) -> Readings:
    return Readings(
        logits=torch.cat([part for each in outcomes for part in _fields(each.output)]),
        examples=torch.cat([each.call.examples for each in outcomes]),
        steps=torch.cat([each.call.steps for each in outcomes]),
    )
