"""The answers that a domain allows each step, as an input for a network."""

import functools
from collections import defaultdict

import numpy as np

from neurosym.data.domain import AnswerLimits
from neurosym.data.examples import Arrays
from neurosym.engine.vocabulary import Vocabulary
from neurosym.language.english import singular
from neurosym.language.program import Program


def limit_inputs(domain: object, program: Program, vocabulary: Vocabulary) -> Arrays:
    """``"allowed"``, ``(step, column)``, unless all are open. An open step's row is all false.

    After the vocabulary's answers there is a column for each argument. It is true if that is
    allowed, but is not in the vocabulary.
    """
    if not isinstance(domain, AnswerLimits):
        return {}
    limits = [domain.allowed_answers(program, step) for step in program.steps]
    if not any(limits):
        return {}
    columns, count = _columns(vocabulary.answers), len(vocabulary.answers)
    slots = max(len(step.arguments) for step in program.steps)
    allowed = np.zeros((len(program), count + slots), bool)
    for row, step, words in zip(allowed, program.steps, limits, strict=True):
        row[[column for word in words or () for column in columns.get(word, ())]] = True
        for slot, word in enumerate(step.arguments):
            row[count + slot] = word in (words or ()) and word not in columns
    return {"allowed": allowed}


@functools.lru_cache(maxsize=4)
def _columns(answers: tuple[str, ...]) -> dict[str, list[int]]:
    columns = defaultdict(list)
    for column, answer in enumerate(answers):
        for form in {answer, singular(answer)}:
            columns[form].append(column)
    return dict(columns)
