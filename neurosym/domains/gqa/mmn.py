"""The steps of Meta Module Network (Chen et al. 2021), and the repair of what its files lose."""

import re
from collections import Counter
from collections.abc import Sequence

from neurosym.data.formats.records import as_int, as_list
from neurosym.data.terms import Term
from neurosym.domains.gqa.terms import at_step
from neurosym.domains.gqa.words import tidy
from neurosym.support.errors import ProgramError, brief, plural

LOST = "?"
"""The position of a ``verify_h`` or ``verify_v`` that neither its step nor its question gives."""

_SLOTS = 8
_SIDES = {"verify_h": ("left", "right"), "verify_v": ("top", "bottom")}
_CUT_SHORT = {("choose_attr", "face"): "face expression", ("choose_subj", "less"): "less healthy"}
_REFERENCE = re.compile(r"\[\d+\]")


def read_slots(steps: object, layers: object) -> list[Term]:
    """The steps of ``*_inputs.json``. Their filled slots are already in our arguments' order."""
    rows = as_list(steps, "the steps")
    inputs: list[list[int]] = [[] for _ in rows]
    for layer in as_list(layers, "the layers"):
        for pair in as_list(layer, "a layer"):
            ends = [as_int(end, "a layer") for end in as_list(pair, "a layer's pair")]
            if len(ends) != 2 or not 0 <= ends[0] < len(rows):
                count = plural(len(rows), "step")
                raise ProgramError(f"expected [step, its input] among {count}, found {brief(pair)}")
            if ends[0] != ends[1]:
                inputs[ends[0]].append(ends[1])
    terms = []
    for index, row in enumerate(rows):
        with at_step(index):
            slots = as_list(row, "a step")
            if len(slots) != _SLOTS:
                raise ProgramError(f"expected {_SLOTS} slots, found {brief(slots)}")
            words = [tidy(slot) for slot in slots[1:] if slot is not None]
            arguments = tuple(word for word in words if word and not _REFERENCE.fullmatch(word))
            terms.append(Term(tidy(slots[0]), arguments, tuple(inputs[index])))
    return terms


def repaired(terms: Sequence[Term], question: str = "") -> list[Term]:
    """Put back what GQA's own spelling has, from the question's words where only they hold it."""
    return [_repaired(term, terms, question) for term in terms]


def _repaired(term: Term, terms: Sequence[Term], question: str) -> Term:
    match term.operation, term.arguments:
        case "filter_h", ["top" | "middle" | "bottom"]:
            return term._replace(operation="filter_v")
        case "verify_h" | "verify_v", []:
            return term._replace(arguments=(_side(_SIDES[term.operation], terms, question),))
        case "same" | "different", []:  # GQA compares a group by nothing else
            return term._replace(arguments=("gender" if "gender" in _words(question) else "type",))
        case operation, [first, *rest] if (operation, first) in _CUT_SHORT:
            return term._replace(arguments=(_CUT_SHORT[operation, first], *rest))
    return term


def _side(sides: Sequence[str], terms: Sequence[Term], question: str) -> str:
    """The one side that the question names more often than the other steps do."""
    unused = _words(question) - _words(" ".join(word for term in terms for word in term.arguments))
    named = [side for side in sides if unused[side]]
    return named[0] if len(named) == 1 else LOST


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.casefold()))
