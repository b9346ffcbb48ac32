"""A question or a program as rows of words, for networks that read it whole."""

import itertools
from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np

from neurosym.data.examples import Arrays
from neurosym.engine.vocabulary import NO_WORD, UNKNOWN_WORD, Vocabulary
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.support.errors import RecordError

Text: TypeAlias = Literal["question", "program", "steps"]
"""A token for each word of the question, for each word of the program, or for each step."""


def text_inputs(
    text: Text, question: str | None, program: Program, vocabulary: Vocabulary
) -> Arrays:
    """``"words"``, ``(token, word)``, and each token's branch of the program in ``"threads"``."""
    if text == "question":
        rows = [(0, [word]) for word in split_words(question or "")]
        if not rows:
            raise RecordError("the model reads the question's words, and it has none")
    else:
        rows = list(_steps(program))
        if text == "program":
            rows = [(thread, [word]) for thread, words in rows for word in words]
    ids = [[vocabulary.word_ids.get(word, UNKNOWN_WORD) for word in words] for _, words in rows]
    return {
        "words": np.array(list(itertools.zip_longest(*ids, fillvalue=NO_WORD))).T,
        "threads": np.array([thread for thread, _ in rows]),
    }


def _steps(program: Program) -> Iterator[tuple[int, list[str]]]:
    """A step without inputs opens a thread, and any other is in that of its first input."""
    threads: list[int] = []
    opened = itertools.count()
    for step in program.steps:
        threads.append(threads[step.inputs[0].step] if step.inputs else next(opened))
        yield threads[-1], [step.operation, *map(str, step.arguments)]
