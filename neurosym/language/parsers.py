"""What turns a question's text into a program."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Protocol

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


class QuestionParser(Protocol):
    """Anything with this method, such as a wrapper around a large language model."""

    def parse(self, questions: Sequence[str]) -> Sequence[ParsedQuestion]:
        """One result for each question, in order."""
        ...


def split_words(text: str) -> list[str]:
    """Letter case, spacing and punctuation make no difference."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
