"""A wording grammar, which writes a question's text and its program together.

A table of rules maps a piece of a program to its wordings, one a line. "3: " before a line makes
it three times as likely, and (a|b|) is a choice. A slot is {thing} in a wording and $thing in the
program; {thing2} is another, different one. A slot is filled from the table of its name, or else
by the domain, with a word.
"""

import abc
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import attrs

from neurosym.data.terms import call_tokens

_CHOICE = re.compile(r"\(([^()]*)\)")

T = TypeVar("T")


class WeightedChoice(Generic[T]):
    """Items to draw from, each as often as its weight says."""

    def __init__(self, weights: Iterable[tuple[T, float]]) -> None:
        pairs = list(weights)
        self._items = [item for item, _ in pairs]
        self._totals = list(itertools.accumulate(weight for _, weight in pairs))

    def draw(self, rng: Random) -> T:
        return rng.choices(self._items, cum_weights=self._totals)[0]


class Rule(NamedTuple):
    """One wording, and its piece of program as words and brackets."""

    text: str
    program: tuple[str, ...]


Rules: TypeAlias = Mapping[str, WeightedChoice[Rule]]


@attrs.frozen
class Phrase:
    """What fills a slot: its English, and its piece of program as words and brackets."""

    text: str
    program: tuple[str, ...]

    def __format__(self, form: str) -> str:
        return self.text


class Writer(abc.ABC):
    """Fills slots from some rules."""

    def __init__(self, rules: Rules, rng: Random) -> None:
        self.rules, self.rng = rules, rng

    @abc.abstractmethod
    def word(self, slot: str) -> Phrase:
        """For a slot that has no rules."""

    def joined(self, whole: Phrase, parts: Mapping[str, Phrase]) -> Phrase:
        """A rule's phrase may take something over from those of its slots, such as their number."""
        return whole

    def draw(self, slot: str) -> Phrase:
        return self.fill(self.rules[slot].draw(self.rng)) if slot in self.rules else self.word(slot)

    def fill(self, rule: Rule) -> Phrase:
        text, slots = rule.text, _Slots(self)
        while "(" in text:
            text = _CHOICE.sub(lambda found: self.rng.choice(found[1].split("|")), text)
        text = text.format_map(slots)
        program = [slots[each[1:]].program if each[0] == "$" else (each,) for each in rule.program]
        return self.joined(Phrase(text, sum(program, ())), slots)


class _Slots(dict[str, Phrase]):
    """The slots of one wording, each filled when it is first read."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def __missing__(self, slot: str) -> Phrase:
        phrase = self._writer.draw(name := slot.rstrip("23"))
        while name != slot and any(phrase.program == each.program for each in self.values()):
            phrase = self._writer.draw(name)
        self[slot] = phrase
        return phrase


def read_rules(tables: Mapping[str, Mapping[str, str]]) -> Rules:
    return {slot: WeightedChoice(_rules(table)) for slot, table in tables.items()}


def as_typed(text: str, variants: Mapping[str, Sequence[str]], rng: Random) -> str:
    """With some ``variants`` of its phrases, and not always a capital or a question mark."""
    text = re.sub(r"\ba (?=[aeio]|um)", "an ", " ".join(text.split()))
    for phrase, others in variants.items():
        if phrase in text and rng.random() < 0.3:
            text = re.sub(rf"\b{phrase}\b", rng.choice(others), text)
    if rng.random() < 0.6:
        text = text[0].upper() + text[1:]
    return f"{text}?" if rng.random() < 0.7 else text


def _rules(table: Mapping[str, str]) -> Iterable[tuple[Rule, float]]:
    for program, lines in table.items():
        for line in lines.splitlines():
            weight = re.match(r"([\d.]+): ?", line)
            text = line[weight.end() :] if weight else line
            yield Rule(text, call_tokens(program)), float(weight[1]) if weight else 1
