"""GQA's own steps: a verb with an optional kind of attribute, an argument and dependencies."""

import functools
import re
from collections.abc import Sequence

from neurosym.data.formats.records import as_int, as_list, as_record, lookup
from neurosym.data.terms import Term
from neurosym.domains.gqa.terms import at_step
from neurosym.domains.gqa.words import tidy
from neurosym.support.errors import ProgramError, brief, suggestion

_BARE_VERBS = ("exist", "and", "or", "common")
_VERBS = ("select", "filter", "relate", "query", "verify", "choose", "same", "different")
_SUFFIXES = {"hposition": "_h", "vposition": "_v", "name": "_n"}
_POSITIONS = ("hposition", "vposition")
_NEGATED = re.compile(r"not ?\((.*?)\)")
_OBJECT_IDS = re.compile(r" ?\([^()]*\)$")  # "(-)" marks an absent object, and so the answer


def read_semantic(steps: Sequence[object]) -> list[Term]:
    terms = []
    for index, value in enumerate(steps):
        with at_step(index):
            step = as_record(value)
            operation, argument = lookup(step, "operation"), lookup(step, "argument")
            if not isinstance(operation, str):
                raise ProgramError(f'expected an "operation", found {brief(step)}')
            if isinstance(argument, list | dict):
                raise ProgramError(f"argument should be text, found {brief(argument)}")
            given = lookup(step, "dependencies")
            sources = [] if given is None else as_list(given, "dependencies")
            inputs = tuple(as_int(source, "dependencies") for source in sources)
            text = "" if argument is None else str(argument)
            terms.append(official_term(operation, text, inputs))
    return terms


@functools.lru_cache(maxsize=2**16)
def official_term(operation: str, argument: str, inputs: tuple[int, ...]) -> Term:
    verb, _, kind = tidy(operation).partition(" ")
    text = tidy(argument)
    if negated := _NEGATED.match(text):
        if verb != "filter" or kind in _POSITIONS:
            raise ProgramError(f"only an attribute's filter can be negated, found {brief(text)}")
        return Term("filter_not", (negated[1],), inputs)
    name, *arguments = _translate(verb, kind, _OBJECT_IDS.sub("", text), len(inputs))
    return Term(name, tuple(arguments), inputs)


def _translate(verb: str, kind: str, text: str, inputs: int) -> tuple[str, ...]:
    """The operation, then its arguments."""
    match verb, kind:
        case "select", _:
            return verb, text
        case ("relate", _) | ("verify" | "choose", "rel"):
            return _relation(verb, text)
        case "filter" | "verify", _:  # the kind follows from the value, and MMN's files lack it
            return verb + (_SUFFIXES[kind] if kind in _POSITIONS else ""), text
        case "query", _:
            asked = text if text not in ("", "?") else kind
            return (verb + _SUFFIXES[asked],) if asked in _SUFFIXES else (verb, asked)
        case "choose", _ if inputs == 2 or (kind and not text):
            return "choose_subj", kind or text
        case "choose", _ if not kind or kind in _SUFFIXES:
            return verb + _SUFFIXES.get(kind, ""), *_options(text)
        case "choose", _:
            return "choose_attr", kind, *_options(text)
        case "same" | "different", _:
            return verb + ("_attr" if inputs == 2 or not text else ""), kind or text
        case _ if verb in _BARE_VERBS:
            return (verb,)
    hint = suggestion(verb, (*_VERBS, *_BARE_VERBS))
    raise ProgramError(f"{brief(verb)} is not a verb of GQA{hint}")


def _relation(verb: str, text: str) -> tuple[str, ...]:
    parts = [part.strip() for part in text.rsplit(",", 2)]
    if len(parts) != 3 or parts[2] not in ("s", "o", "_"):
        raise ProgramError(f"expected name,relation,s or name,relation,o, found {brief(text)}")
    name, relation, role = parts
    inverse = "_inv" if role == "s" else ""
    if verb == "choose":
        return f"choose_rel{inverse}", name, *_options(relation)
    if verb == "verify":
        return f"verify_rel{inverse}", relation, name
    if role == "_":
        return "relate_attr", relation, name
    if name == "_":
        return f"relate{inverse}", relation
    return f"relate{inverse}_name", relation, name


def _options(text: str) -> list[str]:
    if len(options := text.split("|")) != 2:
        raise ProgramError(f"expected two options, as in a|b, found {brief(text)}")
    return options
