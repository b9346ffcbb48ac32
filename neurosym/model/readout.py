"""Read-outs: how the values of one kind are learned, decoded and shown."""

import abc
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from neurosym.engine.vocabulary import Vocabulary
from neurosym.explain.tokens import TokenLayout
from neurosym.language.program import Step
from neurosym.language.signatures import Schema, Type
from neurosym.support.errors import ProgramError
from neurosym.support.registry import Registry


class Decoded(NamedTuple):
    """The value that some logits stand for, and its probability if they give one."""

    value: object
    confidence: float | None = None


class Readout(abc.ABC):
    """What the logits of one kind of value mean: their loss, their value, and how it is shown.

    A language's type names its read-out, and a library names the module kind that computes its
    logits. In each method, ``declared`` is the type of the step at hand.

    Attributes:
        vocabulary: The network's.
        over_objects: Whether a value is one or more of a scene's objects. A target then has an
            entry for each object, and reaches `loss` with one for each of the network's tokens.
    """

    over_objects: bool = False

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary: Vocabulary = vocabulary

    def parse(self, given: object, declared: Type) -> object:
        """The value that a file's answer, an executor's result or a user's replacement stands for.

        A file's answer is text. Raises `RecordError` if it stands for none.
        """
        return given

    @abc.abstractmethod
    def target(self, value: object, declared: Type) -> NDArray[np.generic] | None:
        """What `loss` needs of a true value, or None if it cannot be learned."""

    @abc.abstractmethod
    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """``(batch,)``: each row's loss. The targets are stacked, and padded with zeros."""

    @abc.abstractmethod
    def correct(self, logits: Tensor, targets: Tensor) -> Tensor:
        """``(batch,)`` booleans, for the accuracy that training logs."""

    @abc.abstractmethod
    def decode(self, logits: Tensor, declared: Type, step: Step) -> Decoded:
        """From one step's logits, without a batch axis."""

    def describe(self, value: object, layout: TokenLayout) -> str:
        """The value in words, for `ask` and its report."""
        return str(value)

    def highlight(self, value: object, layout: TokenLayout) -> NDArray[np.generic] | None:
        """What a report draws on the image: a boolean, or a number from 0 to 1, for each token."""
        return None


class Readouts:
    """The read-outs of one language's types. A name that is not registered has none."""

    def __init__(
        self, schema: Schema, vocabulary: Vocabulary, registry: Registry[Callable[..., Readout]]
    ) -> None:
        self.types: Mapping[str, Type] = schema.types
        names = {each.readout for each in schema.types.values() if each.readout}
        self.by_name = {name: registry[name](vocabulary) for name in names if name in registry}

    def of(self, type_name: str) -> Readout | None:
        return self.by_name.get(self.types[type_name].readout or "")

    def of_answer(self, type_name: str) -> Readout:
        if (readout := self.of(type_name)) is None:
            name = self.types[type_name].readout
            hint = f"; no read-out named {name!r} is registered" if name else ""
            raise ProgramError(f"the program ends in {type_name}, which is not an answer{hint}")
        return readout

    def over_objects(self, type_name: str) -> bool:
        return (readout := self.of(type_name)) is not None and readout.over_objects

    def parse(self, given: object, type_name: str) -> object:
        """None for a step that has no value, or a type that has no read-out."""
        readout = self.of(type_name)
        if readout is None or given is None:
            return None
        return readout.parse(given, self.types[type_name])
