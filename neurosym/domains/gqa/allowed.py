"""Which answers a program allows, whatever the photograph shows."""

from collections.abc import Collection

from neurosym.domains.gqa.ontology import ontology
from neurosym.domains.gqa.semantics import COMMON_KINDS, SHORT_ANSWERS, SIDES_BY_AXIS
from neurosym.language.program import Program, Step

_FIXED = {"query_h": SIDES_BY_AXIS[0], "query_v": SIDES_BY_AXIS[1], "common": COMMON_KINDS}


def allowed_answers(program: Program, step: Step) -> Collection[str] | None:
    """Names are in the singular. None leaves the answer open."""
    if step.type == "Bool":
        return "no", "yes"
    words = list(map(str, step.arguments))
    match step.operation:
        case "query" | "query_f":
            return ontology().kinds.get(words[0]) or ontology().categories.get(words[0])
        case "query_n":
            return ontology().categories.get(_name(program, step.inputs[0].step))
        case "choose_subj":
            names = [_name(program, source.step) for source in step.inputs]
            members = (ontology().categories.get(name, [name]) for name in names)
            return frozenset[str]().union(*members) if all(names) else None
        case operation if operation.startswith("choose"):
            return [SHORT_ANSWERS.get(word, word) for word in words[-2:]]
    return _FIXED.get(step.operation)


def _name(program: Program, index: int) -> str:
    """What the members of a set were called, if anything."""
    step = program.steps[index]
    if step.operation.startswith("filter"):
        return _name(program, step.inputs[0].step)
    named = step.operation in ("select", "relate_name", "relate_inv_name", "relate_attr")
    return str(step.arguments[-1]) if named else ""
