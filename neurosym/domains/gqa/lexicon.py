"""The words that fill the slots of a wording: how often each is drawn, and its English forms."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from random import Random

import attrs

from neurosym.data.wording import Phrase, WeightedChoice
from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.spellings import spellings
from neurosym.domains.gqa.wording_rules import wording_rules
from neurosym.language.english import singular
from neurosym.language.program import Program
from neurosym.language.signatures import Schema

_NOUNS = ("name", "some", "group", "category")
_AGREEMENT = {  # singular, uncountable, plural
    "is": ("is", "is", "are"),
    "does": ("does", "does", "do"),
    "has": ("has", "has", "have"),
    "this": ("this", "this", "these"),
    "a": ("a", "", ""),
    "any": ("a", "any", "any"),
}
_SINGULAR, _UNCOUNTABLE, _PLURAL = range(3)


@attrs.frozen
class Filler(Phrase):
    """A phrase with a grammatical number, which other words can agree with."""

    number: int = _SINGULAR

    def __format__(self, form: str) -> str:
        if not form:
            return self.text
        if form == "many":
            return self.text if self.number == _PLURAL else _plural(self.text)
        if form in ("verb", "verbs"):
            participle, space, rest = self.text.partition(" ")
            verb = wording_rules().verbs[participle]
            return (verb if form == "verb" else _with_s(verb)) + space + rest
        return _AGREEMENT[form][self.number]


class Lexicon:
    """The programs' words as often as they occur, and the ontology's and the rules' once more."""

    def __init__(self, schema: Schema, programs: Iterable[Program]) -> None:
        rules, known = wording_rules(), ontology()
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for step, count in Counter(step for each in programs for step in each.steps).items():
            types = schema.operations[step.operation].arguments
            for type_name, word in zip(types, step.arguments, strict=True):
                if not step.operation.endswith("_f") and step.operation != "relate_attr":
                    counts[type_name][str(word)] += count
        counts["Name"].update(known.names)
        counts["Attribute"].update(set[str]().union(*known.kinds.values()))
        counts["Relation"].update(rules.words["relation"])

        def pool(type_name: str, words: Iterable[str]) -> WeightedChoice[str]:
            usable = sorted(set(words).difference(rules.exceptions["unused"]))
            return WeightedChoice((word, counts[type_name][word] or 1) for word in usable)

        actions = (each for each in counts["Relation"] if each.split()[0] in rules.verbs)
        self._pools = {
            **{kind: pool("Attribute", values) for kind, values in known.kinds.items()},
            **{slot: pool("", words) for slot, words in rules.words.items()},
            **dict.fromkeys(("name", "some"), pool("Name", counts["Name"])),
            "group": pool("Name", filter(_has_plural, counts["Name"])),
            "category": pool("Name", known.categories),
            "attribute": pool("Attribute", counts["Attribute"]),
            "relation": pool("Relation", counts["Relation"]),
            "action": pool("Relation", actions),
        }
        self._spellings = {
            word: _other_spellings(type_name, word, counts[type_name])
            for type_name in ("Name", "Attribute", "Relation")
            for word in counts[type_name]
        }

    def draw(self, slot: str, rng: Random) -> Filler:
        word = text = self._pools[slot].draw(rng)
        if (others := self._spellings.get(word)) and rng.random() < 0.4:
            text = rng.choice(others)
        if slot not in _NOUNS:
            return Filler(text, (word,))
        exceptions = wording_rules().exceptions
        if word in exceptions["uncountable"]:
            return Filler(text, (word,), _UNCOUNTABLE)
        if word in exceptions["plural"] or (rng.random() < 0.2 and _has_plural(word)):
            is_group = (slot, word) == ("name", "person")  # as in GQA: "the people"
            return Filler(_plural(text), ("people" if is_group else word,), _PLURAL)
        return Filler(text, (word,))


def _other_spellings(type_name: str, word: str, taken: Container[str]) -> list[str]:
    """Without those that mean something else too, and halves such as "to the left"."""
    others = spellings().of(type_name, word)[1:]
    return [
        each
        for each in others
        if each not in ("people", word.removesuffix(" of")) and each not in taken
    ]


def _has_plural(name: str) -> bool:
    """One that is read back as this name, which "glasses" is not as "glass"."""
    plural = _plural(name)
    return plural != name and (name == "person" or singular(plural) == name)


def _plural(noun: str) -> str:
    rules = wording_rules()
    start, space, last = noun.rpartition(" ")
    if noun in rules.exceptions["uncountable"] or re.search("[^su]s$", noun):
        return noun
    return start + space + (rules.irregular.get(last) or _with_s(last))


def _with_s(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "x", "ch", "sh")) else f"{word}s"
