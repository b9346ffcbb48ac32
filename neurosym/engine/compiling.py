"""Modules' bodies under `torch.compile`. The schedule around them changes with every batch."""

from collections.abc import Callable, Mapping

import torch
from torch import nn

from neurosym.engine.module import Call
from neurosym.engine.values import Value
from neurosym.support.errors import NeurosymError

_MOST_GRAPHS = 64  # for each kind; torch's default is too few for a library's shapes of call


class Compiler:
    """Runs a module compiled, once an eager call has shown that it looks at no row on the host.

    One that reads its steps' text, or picks rows, would be compiled anew for every batch.
    """

    def __init__(self, options: Mapping[str, object]) -> None:
        self._options = {"dynamic": True, **options}
        self._bodies: dict[nn.Module, Callable[..., Value]] = {}

    def __reduce__(self) -> tuple[type["Compiler"], tuple[Mapping[str, object]]]:
        return type(self), (self._options,)

    def __call__(self, module: nn.Module, call: Call, *inputs: Value) -> Value:
        # A batch of one would need a graph of its own.
        if module in self._bodies and len(call) > 1:
            return self._run(self._bodies[module], call, *inputs)
        output: Value = module(call, *inputs)
        if call.read_on_host:
            self._bodies[module] = module
        elif module not in self._bodies:
            self._bodies[module] = torch.compile(module, **self._options)  # type: ignore[call-overload]
        return output

    def _run(self, body: Callable[..., Value], call: Call, *inputs: Value) -> Value:
        from torch._dynamo import config, exc  # slow to import
        from torch.fx.experimental import _config as shapes

        # Sizes that happen to be equal in the first batch need not be in the next.
        unrelated_sizes = shapes.patch(use_duck_shape=False)  # type: ignore[attr-defined]
        try:
            with config.patch(recompile_limit=_MOST_GRAPHS), unrelated_sizes:
                return body(call, *inputs)
        except exc.BackendCompilerFailed as error:
            cause = str(error).strip().splitlines()[0]
            raise NeurosymError(f"torch cannot compile it here: {cause}") from error
