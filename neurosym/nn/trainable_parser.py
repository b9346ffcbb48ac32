"""What a question parser needs in order to learn."""

from collections.abc import Iterable, Mapping
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from neurosym.language.parsers import QuestionParser
from neurosym.language.program import Program
from neurosym.nn.loss import LossOutput


@runtime_checkable
class TrainableParser(QuestionParser, Protocol):
    """An `nn.Module` that is a `QuestionParser`, and has a loss.

    It is built as ``Parser(language, **settings)``. If it declares them, it is given the training
    questions' ``words``, their programs' ``arguments``, and the types of their ``results``.
    """

    def encode(self, question: str, program: Program) -> Mapping[str, NDArray[np.generic]]:
        """One training pair as named arrays. Raises `RecordError` for one that it cannot learn."""
        ...

    def loss(self, batch: Mapping[str, Tensor]) -> LossOutput:
        """``batch`` has those arrays for several pairs, stacked and padded with zeros."""
        ...


@runtime_checkable
class PreparingParser(TrainableParser, Protocol):
    """One that fits something to all of its training pairs at once, before the first step."""

    def prepare(self, pairs: Iterable[Mapping[str, NDArray[np.generic]]]) -> None:
        """Each pair is as `encode` gives it."""
        ...
