"""What the probabilistic kinds exchange, and what they ask of their stem."""

import abc
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call
from neurosym.support.errors import NeurosymError

NEVER = -1e4
"""A logit that loses every softmax, yet is finite in half precision."""

Property: TypeAlias = Literal["name", "attribute", "position"]


def log_complement(log_probabilities: Tensor) -> Tensor:
    return (-log_probabilities.clamp(max=-1e-6).expm1()).log()


class Words(NamedTuple):
    """A word for each row, or none: its number in the stem's own table, and its embedding."""

    ids: Tensor
    embeddings: Tensor


class Objects(NamedTuple):
    """A set of objects, and the words that it was described by, which tell what to expect of it.

    Attributes:
        log_probabilities: ``(batch, object)``, of each being in the set.
        name: What its members were called.
        attribute: The last attribute that they were said to have.
        relation: How they are related to the ``anchor``.
        anchor: The name of the set from which they were found.
        is_subject: ``(batch,)``: whether they are the relation's subjects, and not its objects.
    """

    log_probabilities: Tensor
    name: Words
    attribute: Words
    relation: Words
    anchor: Words
    is_subject: Tensor

    def likeliest(self, count: int) -> tuple[Tensor, Tensor]:
        """If it is "the" object, which it may be: ``(batch, count)`` log-weights and indices."""
        top = self.log_probabilities.topk(min(count, self.log_probabilities.shape[1]))
        return top.values.log_softmax(1), top.indices


class Concepts(nn.Module, abc.ABC):
    """A stem that grounds words in images. ``among`` is ``(batch, k)`` indices of objects."""

    @staticmethod
    def of(call: Call) -> "Concepts":
        if not isinstance(call.stem, Concepts):
            raise NeurosymError("the probabilistic kinds need a stem of concepts")
        return call.stem

    @abc.abstractmethod
    def words(self, texts: Sequence[str]) -> Words:
        """The empty text stands for no word."""

    @abc.abstractmethod
    def holds(self, call: Call, what: Property, texts: Sequence[str], objects: Objects) -> Tensor:
        """``(batch, object)`` logits that each object has its row's name, attribute or position."""

    @abc.abstractmethod
    def related(
        self, call: Call, texts: Sequence[str], objects: Objects, anchors: Tensor
    ) -> Tensor:
        """``(batch, k, object)`` logits that each has the set's relation with each of k anchors."""

    @abc.abstractmethod
    def names(
        self, call: Call, objects: Objects, among: Tensor, candidates: Words | None
    ) -> Tensor:
        """``(batch, k, candidate)`` logits for what they are called. By default, any answer."""

    @abc.abstractmethod
    def values(self, call: Call, kinds: Sequence[str], objects: Objects, among: Tensor) -> Tensor:
        """``(batch, k, answer)`` logits for their values of each row's kind, such as colour."""

    def spelling(self, name: str) -> str:
        """How a program's name is said as an answer."""
        return name

    def expectation(self, objects: Objects) -> Tensor:
        """``(batch,)``: what a description's words alone add to the logit that something fits."""
        return objects.log_probabilities.new_zeros(len(objects.is_subject))

    def everything(self, call: Call) -> Objects:
        mask, nothing = call.input("mask").bool(), self.words([""] * len(call))
        present, is_subject = torch.where(mask, 0.0, NEVER), torch.zeros_like(mask[:, 0])
        return Objects(present, nothing, nothing, nothing, nothing, is_subject)

    def scene(self, call: Call) -> Objects:
        """What a question about the whole image is about."""
        return self.everything(call)
