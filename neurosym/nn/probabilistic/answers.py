"""The kinds whose result is a word.

Its value is a logit for each of the vocabulary's answers, and then one for each of the step's
arguments, by which an option that the vocabulary lacks can still be the answer.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.nn.probabilistic.concepts import NEVER, Concepts, Objects, Property, Words
from neurosym.nn.probabilistic.mix import Mix
from neurosym.nn.probabilistic.sets import (
    argument,
    kinds_asked,
    named,
    related,
    together,
    value_probabilities,
)
from neurosym.nn.probabilistic.truths import about, agreement, verified

_NAMED = 16  # so many of a set's likeliest members may give its name
_NO_OPTION = -30.0  # a dataset has some such answers, which should not swamp the logged loss


class Answering(nn.Module):
    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__()
        self.columns, self.slots = spec.vocabulary.answer_ids, spec.max_arguments

    def among(self, call: Call, options: Sequence[Sequence[str]], logits: Tensor) -> Tensor:
        """From ``(batch, option)`` logits for each row's own options."""
        columns = [
            [self._column(option, words) for option in own]
            for own, words in zip(options, call.words, strict=True)
        ]
        spread = logits.new_full((len(call), len(self.columns) + self.slots + 1), _NO_OPTION)
        places = torch.tensor(columns, device=call.device)
        return spread.scatter(1, places, logits.log_softmax(1))[:, :-1]  # the last is for no answer

    def _column(self, option: str, arguments: Sequence[str]) -> int:
        slot = arguments.index(option) if option in arguments else self.slots
        return self.columns.get(option, len(self.columns) + slot)


class Naming(Answering):
    """Each possible member votes for names, so a name that is expected also picks the member."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__(spec)
        self.mix = Mix(member=1.0)

    def names(self, call: Call, objects: Objects, candidates: Words | None = None) -> Tensor:
        weights, among = objects.likeliest(_NAMED)
        votes = Concepts.of(call).names(call, objects, among, candidates)
        votes = self.mix(member=weights)[..., None] + votes
        if call.tracing:  # which members the winning name is of
            winner = votes.logsumexp(1, keepdim=True).argmax(2, keepdim=True)
            shares = votes.take_along_dim(winner, 2)[..., 0].softmax(1)
            nowhere = torch.zeros_like(objects.log_probabilities)
            call.record("attention", nowhere.scatter(1, among, shares))
        return votes.logsumexp(1)


class QueryName(Naming):
    """``query_n(things on the table)``: what the object is.

    With two options as arguments, which of those it is.
    """

    def forward(self, call: Call, objects: Objects) -> Tensor:
        if not self.slots:
            return self.names(call, objects)
        concepts = Concepts.of(call)
        first, second = (concepts.words(argument(call, slot)) for slot in (0, 1))
        options = Words(*(torch.stack(each, 1) for each in zip(first, second, strict=True)))
        spelt = [list(map(concepts.spelling, words)) for words in call.words]
        return self.among(call, spelt, self.names(call, objects, options))


class Query(Answering):
    """``query[color](mug)``: the object's value of a kind of attribute."""

    def forward(self, call: Call, objects: Objects | None = None) -> Tensor:
        return (value_probabilities(call, kinds_asked(call), about(call, objects)) + 1e-9).log()


class Choose(Answering):
    """``choose[red, blue](mug)``: which of its last two arguments the object is.

    An operation without arguments, such as "on which side", has its ``options`` as a setting.
    """

    def __init__(
        self, spec: ModuleSpec, *, by: Property = "attribute", options: tuple[str, ...] = ()
    ) -> None:
        super().__init__(spec)
        self.by, self.options, self.mix = by, options, Mix(holds=1.0)

    def forward(self, call: Call, objects: Objects | None = None) -> Tensor:
        options = [self.options or words[-2:] for words in call.words]
        words = [word for column in zip(*options, strict=True) for word in column]
        repeated, objects = together(call, [about(call, objects)] * len(options[0]))
        logits = verified(repeated, self.by, words, objects).view(-1, len(call)).T
        return self.among(call, options, self.mix(holds=logits))


class ChooseRelation(Answering):
    """``choose_rel[table, above, below](mug)``: how the mug is related to the table.

    ``subjects`` turns that round. An option that has one of the ``short_answers`` is answered so.
    """

    def __init__(
        self, spec: ModuleSpec, *, subjects: bool = False, short_answers: tuple[str, ...] = ()
    ) -> None:
        super().__init__(spec)
        self.subjects, self.short, self.mix = subjects, short_answers, Mix(holds=1.0)

    def forward(self, call: Call, anchors: Objects) -> Tensor:
        twice, anchors = together(call, [anchors] * 2)
        relations = argument(call, 1) + argument(call, 2)
        objects = related(twice, anchors, relations, subjects=self.subjects)
        logits = named(twice, objects, argument(twice, 0)).log_probabilities.logsumexp(1)
        options = [list(map(self._shortened, words[1:])) for words in call.words]
        return self.among(call, options, self.mix(holds=logits.view(2, -1).T))

    def _shortened(self, relation: str) -> str:
        return next((word for word in self.short if word in relation.split()), relation)


class ChooseObject(Naming):
    """``choose_subj[taller](man, boy)``: the name of the one that a comparative fits better."""

    def __init__(self, spec: ModuleSpec) -> None:
        super().__init__(spec)
        self.compare = Mix(holds=1.0)

    def forward(self, call: Call, *sets: Objects) -> Tensor:
        fits = [verified(call, "attribute", argument(call, 0), each) for each in sets]
        names = torch.stack([self.names(call, each).log_softmax(1) for each in sets], 1)
        call.recorded.clear()  # that is of the second set alone, and would mislead
        chosen = self.compare(holds=torch.stack(fits, 1)).log_softmax(1)
        return (chosen[..., None] + names).logsumexp(1)


class Common(Answering):
    """``common(mug, plate)``: in which of the ``kinds`` two objects agree."""

    def __init__(self, spec: ModuleSpec, *, kinds: tuple[str, ...]) -> None:
        super().__init__(spec)
        self.kinds = kinds
        self.mixes = nn.ModuleList(Mix(chance=0.5, likeness=1.0) for _ in kinds)

    def forward(self, call: Call, one: Objects, other: Objects) -> Tensor:
        repeated, one = together(call, [one] * len(self.kinds))
        _, other = together(call, [other] * len(self.kinds))
        kinds = [kind for kind in self.kinds for _ in range(len(call))]
        alike = agreement(repeated, kinds, one, other)
        logits = [
            mix(**{name: term.view(-1, len(call))[index] for name, term in alike.items()})
            for index, mix in enumerate(self.mixes)
        ]
        return self.among(call, [self.kinds] * len(call), torch.stack(logits, 1))


class ClassLogits(nn.Module):
    """Reads a truth or a word, with no weights. ``slots`` is the most arguments of any step."""

    def __init__(self, spec: ModuleSpec, *, slots: int = 3) -> None:
        super().__init__()
        self.columns, self.width = spec.vocabulary.answer_ids, len(spec.vocabulary.answers) + slots

    def forward(self, call: Call, value: Tensor) -> Tensor:
        if value.ndim > 1:
            return F.pad(value, (0, self.width - value.shape[1]), value=NEVER)
        logits = value.new_full((len(call), self.width), NEVER)
        logits[:, self.columns["no"]], logits[:, self.columns["yes"]] = 0, value
        return logits
