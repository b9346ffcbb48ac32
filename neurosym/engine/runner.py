"""Calling a module, and checking what it gives."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from neurosym.engine.compiling import Compiler
from neurosym.engine.module import Call, Rows
from neurosym.engine.plan import Target
from neurosym.engine.products import OneDnnProducts
from neurosym.engine.values import Value, leaves
from neurosym.language.program import Program
from neurosym.support.errors import NeurosymError


class Outcome(NamedTuple):
    target: Target
    call: Call
    output: Value
    uses: Tensor | None = None

    def penalties(self) -> Iterator[Tensor]:
        """A row that stands for several equal steps counts for each."""
        for loss in self.call.penalties:
            if self.uses is None:
                yield loss.sum()
            elif loss.shape[:1] == self.uses.shape:
                yield (loss.movedim(0, -1) * self.uses).sum()
            else:
                yield loss.sum() * self.uses.float().mean()


class Runner(NamedTuple):
    """Makes the calls of one forward pass, in whatever grouping an executor chooses."""

    module: Callable[[Target], nn.Module]
    programs: Sequence[Program]
    inputs: Mapping[str, Tensor]
    tracing: bool
    plain: bool
    recompute: bool
    stem: nn.Module | None
    images: Tensor | None = None
    compiler: Compiler | None = None
    on_onednn: Container[nn.Module] = ()

    def run(self, target: Target, rows: Rows, inputs: Sequence[Value]) -> Outcome:
        options = self.tracing, self.plain, target.tokens_read, self.stem, self.images
        call = Call(rows, self.programs, self.inputs, *options)
        module: Callable[..., Value] = self.module(target)
        if self.compiler is not None:
            module = partial(self.compiler, self.module(target))
        elif module in self.on_onednn:
            module = partial(_on_onednn, module)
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
        return Outcome(target, call, output, rows.uses)


def _on_onednn(module: Callable[..., Value], call: Call, *inputs: Value) -> Value:
    with OneDnnProducts():
        return module(call, *inputs)


def _given_call(module: Callable[..., Value], call: Call, rows: Tensor, *inputs: Value) -> Value:
    """``rows`` tells `checkpoint` whose random state to keep, even for a step with no inputs."""
    return module(call, *inputs)
