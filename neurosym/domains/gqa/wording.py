"""New programs with their English, for training a parser. They ask about no image."""

from collections.abc import Mapping, Sequence
from random import Random

from neurosym.data.examples import Example
from neurosym.data.terms import Term, nested_terms
from neurosym.data.wording import Phrase, Writer, as_typed
from neurosym.domains.gqa.lexicon import Filler, Lexicon
from neurosym.domains.gqa.metrics import category_of
from neurosym.domains.gqa.terms import assemble
from neurosym.domains.gqa.wording_rules import wording_rules
from neurosym.language.language import Language
from neurosym.language.program import Program


class QuestionWriter:
    """Draws questions whose words are those of some programs and of the ontology."""

    def __init__(self, language: Language, programs: Sequence[Program]) -> None:
        self._language = language
        self._lexicon = Lexicon(language.schema, programs)

    def draw(self, rng: Random, count: int) -> list[Example]:
        return [self._example(str(index), rng) for index in range(count)]

    def _example(self, identifier: str, rng: Random) -> Example:
        question = _Writer(self._lexicon, rng).draw("question")
        builder = self._language.builder()
        assemble(_shared(nested_terms(question.program)), builder)
        program = builder.build()
        return Example(
            id=identifier,
            question=as_typed(question.text, wording_rules().variants, rng),
            program=program,
            category=category_of(program, None, None),
        )


class _Writer(Writer):
    def __init__(self, lexicon: Lexicon, rng: Random) -> None:
        super().__init__(wording_rules().rules, rng)
        self._lexicon = lexicon

    def word(self, slot: str) -> Filler:
        return self._lexicon.draw(slot, self.rng)

    def joined(self, whole: Phrase, parts: Mapping[str, Phrase]) -> Filler:
        head = parts.get("name") or parts.get("some") or next(iter(parts.values()), None)
        if isinstance(head, Filler):
            return Filler(whole.text, whole.program, head.number)
        return Filler(whole.text, whole.program)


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
