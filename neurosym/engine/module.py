"""What a module is given: a `ModuleSpec` when it is built, and a `Call` each time it runs."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import attrs
import numpy as np
import torch
from torch import Tensor, nn

from neurosym.engine.devices import uploaded
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.program import Program, Step
from neurosym.language.signatures import Signature
from neurosym.support.errors import NeurosymError, suggestion

ModuleKind: TypeAlias = Callable[..., nn.Module]
"""A class built as ``Kind(spec, **settings)`` and run as ``module(call, *inputs)``.

Its settings are its constructor's keyword-only parameters. Its inputs and its output are
tensors or NamedTuples of tensors, batch first.
"""


@attrs.frozen(kw_only=True)
class ModuleSpec:
    """One module's place in a network.

    Attributes:
        name: Its name in the library.
        signatures: The operations that it serves. A stem or a read-out has none.
        vocabulary: The network's numbering of operations, words and answers.
    """

    name: str
    signatures: Mapping[str, Signature] = attrs.field(hash=False)
    vocabulary: Vocabulary

    @property
    def max_arguments(self) -> int:
        return max((len(each.arguments) for each in self.signatures.values()), default=0)

    @property
    def max_inputs(self) -> int:
        return max((len(each.inputs) for each in self.signatures.values()), default=0)


class Shortcuts(nn.Module):
    """An optional base class, by which a kind tells the engine what work it can skip."""

    @property
    def repeatable(self) -> bool:
        """Whether equal calls on equal inputs now give equal results, so that one can serve all."""
        return False

    @property
    def tokens_read(self) -> int | None:
        """For a read-out: how many first entries of its input's second axis it needs."""
        return None


class Rows(NamedTuple):
    """The steps of a call.

    Attributes:
        table: On the device: example, step, operation, then a word and a number for each slot.
        places: Each row's example and step again, on the host. A stem's rows have none.
        uses: For how many equal steps each row stands, unless that is one for all.
    """

    table: Tensor
    places: Sequence[tuple[int, int]]
    uses: Tensor | None = None

    def only(self, rows: Sequence[int]) -> "Rows":
        chosen = uploaded(rows, self.table.device)
        uses = None if self.uses is None else self.uses[chosen]
        return Rows(self.table[chosen], [self.places[row] for row in rows if self.places], uses)


class Call:
    """A batch of steps that one module runs together. They may come from different programs.

    Attributes:
        tracing: Whether anyone wants what `record` is given.
        plain: Whether this is the reference run, in which a module should take no shortcuts.
        tokens_read: If not None, only so many first entries of the output's second axis will be
            read, and the module may leave the others out.
        stem: The network's stem, if it has one. Weights that several modules share belong in it.
    """

    def __init__(
        self,
        rows: Rows,
        programs: Sequence[Program],
        inputs: Mapping[str, Tensor],
        tracing: bool = False,
        plain: bool = False,
        tokens_read: int | None = None,
        stem: nn.Module | None = None,
        images: Tensor | None = None,
    ) -> None:
        """``images`` has each example's row of the ``inputs``, if that is not its own index."""
        self._rows, self._places = rows.table, rows.places
        self._programs = programs
        self._inputs, self._images = inputs, images
        self.tracing: bool = tracing
        self.plain: bool = plain
        self.tokens_read: int | None = tokens_read
        self.stem: nn.Module | None = stem
        self.recorded: dict[str, Tensor] = {}
        self.penalties: list[Tensor] = []
        self.read_on_host = False

    def __len__(self) -> int:
        return self._rows.shape[0]

    @property
    def device(self) -> torch.device:
        return self._rows.device

    @property
    def examples(self) -> Tensor:
        """``(batch,)``: which of the network's examples each row belongs to."""
        return self._rows[:, 0]

    @property
    def steps(self) -> Tensor:
        """``(batch,)``: each row's position in its program."""
        return self._rows[:, 1]

    @property
    def operations(self) -> Tensor:
        """``(batch,)``: indices into `Vocabulary.operations`."""
        return self._rows[:, 2]

    @property
    def arguments(self) -> Tensor:
        """``(batch, slot)``: indices into `Vocabulary.words`; 0 where there is no argument."""
        return self._rows[:, 3::2]

    @property
    def numbers(self) -> Tensor:
        """``(batch, slot)``: the values of the integer arguments; 0 for the others."""
        return self._rows[:, 4::2]

    @property
    def words(self) -> list[tuple[str, ...]]:
        """Each row's arguments as text, whether or not the vocabulary has them."""
        return [tuple(map(str, step.arguments)) for step in self._own_steps()] or [()] * len(self)

    @property
    def operation_names(self) -> list[str]:
        """Each row's operation, as text. A stem's rows have none."""
        return [step.operation for step in self._own_steps()]

    def _own_steps(self) -> list[Step]:
        self.read_on_host = True
        return [self._programs[example].steps[step] for example, step in self._places]

    def only(self, row: int | Sequence[int]) -> "Call":
        """A call for one of its rows or a list of them, which may repeat, to read inputs from.

        What it is given to `record` or `penalize` is dropped, so give that to the whole call.
        """
        self.read_on_host = True
        chosen = np.arange(len(self))[np.atleast_1d(row)].tolist()
        options = self.tracing, self.plain, self.tokens_read, self.stem, self._images
        rows = Rows(self._rows, self._places).only(chosen)
        return Call(rows, self._programs, self._inputs, *options)

    def has_input(self, name: str) -> bool:
        return name in self._inputs

    def input(self, name: str, item: Tensor | None = None) -> Tensor:
        """``(batch, ...)``: one of the examples' named inputs, such as ``"features"``.

        With ``item``, ``(batch, ...)`` indices, a row gets only those entries of its second axis.
        """
        if name not in self._inputs:
            hint = suggestion(name, self._inputs)
            raise NeurosymError(f"a module needs the input {name!r}, which was not given{hint}")
        rows = (
            self.examples if self._images is None else self._images.index_select(0, self.examples)
        )
        if item is not None:
            return self._inputs[name][rows.view(-1, *[1] * (item.ndim - 1)), item]
        return self._inputs[name].index_select(0, rows)

    def record(self, name: str, value: Tensor) -> None:
        """Put a batch-first tensor, such as ``"attention"``, into each row's trace."""
        if self.tracing:
            self.recorded[name] = value

    def penalize(self, loss: Tensor) -> None:
        """Add a loss of the module's own, summed over the rows. Every supervision counts it."""
        self.penalties.append(loss)
