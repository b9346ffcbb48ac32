"""New programs with their English, for training a parser. They ask about no image."""

import re
from collections.abc import Sequence
from random import Random

from neurosym.data.examples import Example
from neurosym.domains.gqa.lexicon import Filler, Lexicon
from neurosym.domains.gqa.metrics import category_of
from neurosym.domains.gqa.terms import Term, assemble
from neurosym.domains.gqa.wording_rules import wording_rules
from neurosym.language.language import Language
from neurosym.language.program import Program

_CHOICE = re.compile(r"\(([^()]*)\)")


class QuestionWriter:
    """Draws questions whose words are those of some programs and of the ontology."""

    def __init__(self, language: Language, programs: Sequence[Program]) -> None:
        self._language = language
        self._lexicon = Lexicon(language.schema, programs)

    def draw(self, rng: Random, count: int) -> list[Example]:
        return [self._example(str(index), rng) for index in range(count)]

    def _example(self, identifier: str, rng: Random) -> Example:
        question = _Slots(self._lexicon, rng)["question"]
        builder = self._language.builder()
        assemble(_terms(question.program), builder)
        program = builder.build()
        return Example(
            id=identifier,
            question=_as_typed(question.text, rng),
            program=program,
            category=category_of(program, None, None),
        )


class _Slots(dict[str, Filler]):
    """The slots of one wording, each filled when it is first read."""

    def __init__(self, lexicon: Lexicon, rng: Random) -> None:
        self._lexicon = lexicon
        self._rng = rng

    def __missing__(self, slot: str) -> Filler:
        filler = self._draw(slot.removesuffix("2"))
        while slot.endswith("2") and any(filler.program == each.program for each in self.values()):
            filler = self._draw(slot.removesuffix("2"))
        self[slot] = filler
        return filler

    def _draw(self, slot: str) -> Filler:
        rules = wording_rules().rules
        if slot not in rules:
            return self._lexicon.draw(slot, self._rng)
        text, tokens = rules[slot].draw(self._rng)
        while "(" in text:
            text = _CHOICE.sub(lambda found: self._rng.choice(found[1].split("|")), text)
        inner = _Slots(self._lexicon, self._rng)
        text = text.format_map(inner)
        program = [inner[each[1:]].program if each[0] == "$" else (each,) for each in tokens]
        head = inner.get("name") or inner.get("some") or next(iter(inner.values()), Filler("", ()))
        return Filler(text, sum(program, ()), head.number)


def _terms(tokens: Sequence[str]) -> list[Term]:
    """The steps of nested calls, such as ``exist ( select ( cup ) )``."""
    terms: list[Term] = []
    pending: list[list[str | int]] = [[]]  # the words and inputs of each open call
    for token in tokens:
        if token == "(":
            pending.append([pending[-1].pop()])
        elif token == ")":
            parts = pending.pop()
            operation, *words = (part for part in parts if isinstance(part, str))
            inputs = tuple(part for part in parts if isinstance(part, int))
            pending[-1].append(len(terms))
            terms.append(Term(operation, tuple(words), inputs))
        else:
            pending[-1].append(token)
    return _shared(terms)


def _shared(terms: list[Term]) -> list[Term]:
    """GQA finds an object once to verify two of its attributes, in alphabetical order."""
    if terms[-1].operation != "and":
        return terms
    first, second = terms[-1].inputs
    labels = [(term.operation, term.arguments) for term in terms]
    if terms[first].operation != "verify" or labels[:first] != labels[first + 1 : second]:
        return terms
    tests = sorted([terms[first], terms[second]._replace(inputs=terms[first].inputs)])
    return [*terms[:first], *tests, Term("and", (), (first, first + 1))]


def _as_typed(text: str, rng: Random) -> str:
    """With some contractions and British spellings, and not always a capital or a question mark."""
    text = re.sub(r"\ba (?=[aeio]|um)", "an ", " ".join(text.split()))
    for phrase, variants in wording_rules().variants.items():
        if phrase in text and rng.random() < 0.3:
            text = re.sub(rf"\b{phrase}\b", rng.choice(variants), text)
    if rng.random() < 0.6:
        text = text[0].upper() + text[1:]
    return f"{text}?" if rng.random() < 0.7 else text
