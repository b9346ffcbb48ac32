"""Calling a module, and checking what it gives."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from neurosym.engine.module import Call, Rows
from neurosym.engine.plan import Target
from neurosym.engine.values import Value, leaves
from neurosym.language.program import Program
from neurosym.support.errors import NeurosymError


class Outcome(NamedTuple):
    target: Target
    call: Call
    output: Value


class Runner(NamedTuple):
    """Makes the calls of one forward pass, in whatever grouping an executor chooses."""

    module: Callable[[Target], nn.Module]
    programs: Sequence[Program]
    inputs: Mapping[str, Tensor]
    tracing: bool
    plain: bool
    recompute: bool
    stem: nn.Module | None

    def run(self, target: Target, rows: Rows, inputs: Sequence[Value]) -> Outcome:
        options = self.tracing, self.plain, target.tokens_read, self.stem
        call = Call(rows, self.programs, self.inputs, *options)
        module = self.module(target)
        try:
            if self.recompute:
                output = checkpoint(
                    _given_call, module, call, rows.table, *inputs, use_reentrant=False
                )
            else:
                output = module(call, *inputs)
        except Exception as error:
            shapes = [tuple(getattr(leaf, "shape", ())) for each in inputs for leaf in leaves(each)]
            error.add_note(f"raised by the module {target.name}, on inputs of shapes {shapes}")
            raise
        for leaf in leaves(output):
            if not isinstance(leaf, Tensor) or leaf.shape[:1] != (len(call),):
                found = tuple(leaf.shape) if isinstance(leaf, Tensor) else type(leaf).__name__
                raise NeurosymError(
                    f"expected tensors or a NamedTuple of them with a first axis of {len(call)}, "
                    f"but it returned {found}",
                    at=f"module {target.name}",
                )
        return Outcome(target, call, output)


def _given_call(module: nn.Module, call: Call, rows: Tensor, *inputs: Value) -> Value:
    """``rows`` tells `checkpoint` whose random state to keep, even for a step with no inputs."""
    output: Value = module(call, *inputs)
    return output
