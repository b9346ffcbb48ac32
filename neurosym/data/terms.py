"""Steps that are not checked yet, which a domain may still rewrite."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Term(NamedTuple):
    """``inputs`` are positions in the same list of terms."""

    operation: str
    arguments: tuple[str, ...] = ()
    inputs: tuple[int, ...] = ()


def call_tokens(text: str) -> tuple[str, ...]:
    """The words and brackets of nested calls, such as ``exist(select(coffee cup))``."""
    return tuple(re.findall(r"[()]|[^(), ][^(),]*", text))


def nested_terms(tokens: Sequence[str]) -> list[Term]:
    """The steps of those calls, each after its inputs."""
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
    return terms
