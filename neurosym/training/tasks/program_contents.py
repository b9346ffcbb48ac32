"""Which operations and arguments a question's program should hold, judged by its words alone.

Many wrong programs give the right answer, and most of them drop a filter or repeat a branch.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from neurosym.language.parsers import split_words
from neurosym.language.program import Program

_RIDGE = 0.3
_MOST_TERMS = 2000


class ProgramContents:
    """A ridge regression from the counts of a question's words to those of its program's symbols.

    Attributes:
        usual_misfit: Nine in ten of the given pairs have less, when each is left out of the fit.
    """

    def __init__(self, pairs: Sequence[tuple[str, Program]]) -> None:
        words = [split_words(question) for question, _ in pairs]
        symbols = [_symbols(program) for _, program in pairs]
        self._words, self._symbols = _commonest(words), _commonest(symbols)
        said = np.array([_counts(each, self._words) for each in words])
        held = np.array([_counts(each, self._symbols) for each in symbols])
        solver = np.linalg.solve(said.T @ said + _RIDGE * np.eye(len(self._words)), said.T)
        self._weights = solver @ held
        leverages = (said * solver.T).sum(1, keepdims=True)
        left_out = (held - said @ self._weights) / (1 - leverages)
        self.usual_misfit = float(np.quantile(np.square(left_out).sum(1), 0.9))

    def misfit(self, question: str, program: Program) -> float:
        """The squared error of the counts."""
        expected = _counts(split_words(question), self._words) @ self._weights
        return float(np.square(_counts(_symbols(program), self._symbols) - expected).sum())


def _symbols(program: Program) -> list[str]:
    return [str(each) for step in program.steps for each in (step.operation, *step.arguments)]


def _commonest(lists: Iterable[Iterable[str]]) -> list[str]:
    counts = Counter(term for own in lists for term in own)
    return [term for term, _ in counts.most_common(_MOST_TERMS)]


def _counts(terms: Iterable[str], known: Sequence[str]) -> NDArray[np.float64]:
    counts = Counter(terms)
    return np.array([counts[each] for each in known], float)
