"""Programs as text: the parse trees of ``grammars/gqa.lark``."""

import functools
from collections.abc import Sequence

import lark

from neurosym.data.terms import Term
from neurosym.domains.gqa.mmn import repaired
from neurosym.domains.gqa.official import official_term
from neurosym.domains.gqa.terms import assemble, at_step
from neurosym.domains.gqa.words import tidy
from neurosym.language.builder import ProgramBuilder
from neurosym.language.grammar import Grammar
from neurosym.language.lowering import Parsed
from neurosym.support.errors import ProgramError, brief


def lower_text(parsed: Parsed, builder: ProgramBuilder) -> None:
    """GQA's `Lowering`."""
    if parsed.parameters:
        raise ProgramError(f"the program has no parameter {min(parsed.parameters)}")
    terms = []
    for index, step in enumerate(_steps(parsed.tree)):
        with at_step(index):
            terms.append(_term(step))
    assemble(repaired(terms), builder)


def read_calls(steps: Sequence[object], grammar: Grammar) -> list[Term]:
    """The steps of MMN's ``*_programs.json``: each a text, or its objects and a text."""
    terms = []
    for index, step in enumerate(steps):
        with at_step(index):
            text = step[-1] if isinstance(step, list) and step else step
            if not isinstance(text, str):
                raise ProgramError(f"expected text such as select(wall), found {brief(step)}")
            terms.append(_call(text.rpartition("=")[2], grammar))
    return terms


@functools.lru_cache(maxsize=2**16)  # without their object ids, few steps differ
def _call(text: str, grammar: Grammar) -> Term:
    step, *others = _steps(grammar.parse(text))
    if others:
        raise ProgramError(f"expected one step, found {brief(text)}")
    return _term(step)


def _steps(tree: lark.ParseTree) -> list[lark.ParseTree]:
    return [child for child in tree.children if isinstance(child, lark.Tree)]


def _term(step: lark.ParseTree) -> Term:
    def tokens(kind: str) -> list[str]:
        return [tidy(t) for t in step.children if isinstance(t, lark.Token) and t.type == kind]

    operation, inputs = " ".join(tokens("NAME")), tuple(map(int, tokens("INDEX")))
    if step.data == "official":
        return official_term(operation, "".join(tokens("ARGUMENT")), inputs)
    return Term(operation, tuple(tokens("WORDS")), inputs)
