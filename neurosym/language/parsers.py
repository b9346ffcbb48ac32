"""What turns a question's text into a program."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from neurosym.language.program import Program


class ParsedQuestion(NamedTuple):
    """What a parser made of one question.

    Attributes:
        program: A program, or text in the language's syntax. Malformed text fails that question.
        unknown_words: The question's words that the parser could not use.
    """

    program: Program | str
    unknown_words: tuple[str, ...] = ()


class ScoredProgram(NamedTuple):
    """One way to read a question, and the probability that a parser gives it."""

    program: Program
    probability: float


class Ranking(NamedTuple):
    """A question's likeliest programs, best first, and its words that the parser could not use."""

    programs: Sequence[ScoredProgram]
    unknown_words: tuple[str, ...] = ()


class QuestionParser(Protocol):
    """Anything with this method, such as a wrapper around a large language model."""

    def parse(self, questions: Sequence[str]) -> Sequence[ParsedQuestion]:
        """One result for each question, in order."""
        ...


@runtime_checkable
class RankingParser(QuestionParser, Protocol):
    """A parser that can say how sure it is, and what else a question may mean."""

    def rank(self, questions: Sequence[str], count: int) -> Sequence[Ranking]:
        """For each question, in order, from one to ``count`` programs."""
        ...


def split_words(text: str) -> list[str]:
    """Letter case, spacing and punctuation make no difference."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
