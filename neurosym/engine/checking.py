"""A check of a module kind, for its author's tests."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from neurosym.engine import values
from neurosym.engine.devices import allow_backward
from neurosym.engine.inputs import Inputs
from neurosym.engine.module import Call
from neurosym.engine.network import Network
from neurosym.engine.trace import Trace
from neurosym.engine.values import Value
from neurosym.language.program import Program
from neurosym.support.errors import NeurosymError, suggestion


class _Seen(NamedTuple):
    call: Call
    inputs: tuple[Value, ...]
    output: Value


def check_module(network: Network, name: str, inputs: Inputs, programs: Sequence[Program]) -> None:
    """Try a network's module for wrong shapes, dependence on batch-mates and dead gradients.

    It works on a copy of the network, in eval mode.

    Args:
        network: A network with the module in its library.
        name: The module's name there.
        inputs: As for `Network.forward`, with different values in each row.
        programs: One for each row. Between them they should use all of the module's operations,
            and one of those in several rows.

    Raises:
        NeurosymError: With a line for each fault.
    """
    if name not in network.blueprint.modules:
        hint = suggestion(name, network.blueprint.modules)
        raise NeurosymError(f"the network has no module named {name!r}{hint}")
    network = copy.deepcopy(network).eval().requires_grad_()
    allow_backward(network)
    module, seen = network.module(name), list[_Seen]()
    hook = module.register_forward_hook(
        lambda _, args, out: seen.append(_Seen(args[0], args[1:], out))
    )
    try:
        with torch.enable_grad():
            traces = network.trace(inputs, programs)
    except (RuntimeError, IndexError, TypeError, ValueError, AttributeError) as error:
        gave = f"; it last gave {_shapes(seen[-1].output)}" if seen else ""
        notes = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
        raise NeurosymError(
            f"wrong shapes or types: {error}{notes}{gave}", at=f"module {name}"
        ) from error
    hook.remove()
    if not any(len(each.call) > 1 for each in seen):
        raise NeurosymError(
            "the programs must run it for several rows at once", at=f"module {name}"
        )
    faults = [*_odd_shapes(name, traces), *_leaks(module, seen), *_dead_gradients(module, seen)]
    if faults:
        raise NeurosymError("\n".join(dict.fromkeys(faults)), at=f"module {name}")


def _odd_shapes(name: str, traces: Sequence[Trace]) -> Iterator[str]:
    """Where all other modules give a type one shape, their readers expect that shape."""
    steps = [traced for trace in traces for traced in trace.steps]
    others = [each for each in steps if each.module != name]
    for own in (each for each in steps if each.module == name):
        peers = [each for each in others if each.step.type == own.step.type]
        usual = {_shapes(each.output) for each in peers}
        if len(usual) == 1 and _shapes(own.output) not in usual:
            yield (
                f"wrong shape: for one row it gives {_shapes(own.output)}, where the other "
                f"modules give {own.step.type} as {usual.pop()}"
            )


@torch.no_grad()
def _leaks(module: nn.Module, seen: Sequence[_Seen]) -> Iterator[str]:
    for call, inputs, output in seen:
        for row in range(len(call)):
            *own_inputs, expected = (values.as_batch(values.row(v, row)) for v in (*inputs, output))
            alone = module(call.only(row), *own_inputs)
            if not all(
                a.shape == b.shape and a.allclose(b, 1e-3, 1e-4, equal_nan=True)
                for a, b in zip(_tensors(alone), _tensors(expected), strict=True)
            ):
                yield "it depends on its batch-mates, or on chance: a row alone comes out otherwise"


def _dead_gradients(module: nn.Module, seen: Sequence[_Seen]) -> Iterator[str]:
    weights = dict(module.named_parameters())
    alive: dict[str, bool] = {}
    generator = torch.Generator().manual_seed(0)
    for call, inputs, _ in seen:
        # Cut off from the steps before, so that a gradient can come only through this call.
        cut = [values.mapped(each, _as_leaf) for each in inputs]
        sources: dict[str, list[Tensor]] = {
            f"the weight {name}": [weight] for name, weight in weights.items()
        }
        sources |= {f"input {slot + 1}": _tensors(each) for slot, each in enumerate(cut)}
        with torch.enable_grad():
            outputs = [each for each in _tensors(module(call, *cut)) if each.requires_grad]
        pulls = [torch.randn(each.shape, generator=generator).to(each) for each in outputs]
        for label, tensors in sources.items():
            if not (wanted := [each for each in tensors if each.requires_grad]):
                continue
            found: Sequence[Tensor] = ()
            if outputs:
                found = torch.autograd.grad(
                    outputs, wanted, pulls, retain_graph=True, materialize_grads=True
                )
            if not all(each.isfinite().all() for each in found):
                yield f"the gradient of {label} is not finite"
            alive[label] = alive.get(label, False) or any(each.any() for each in found)
    yield from (
        f"dead gradient: none reaches {label}" for label, reached in alive.items() if not reached
    )


def _as_leaf(tensor: Tensor) -> Tensor:
    return tensor.detach().requires_grad_(tensor.is_floating_point())


def _tensors(value: Value) -> list[Tensor]:
    return [leaf for leaf in values.leaves(value) if isinstance(leaf, Tensor)]


def _shapes(value: Value) -> str:
    return " and ".join(str(tuple(each.shape)) for each in _tensors(value))
