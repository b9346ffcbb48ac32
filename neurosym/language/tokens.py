"""Programs as flat tokens in prefix or postfix order, as sequence models predict them.

Each is an operation with its arguments: ``count filter_color[red] scene``.
"""

import re
from collections.abc import Iterable

from neurosym.language.builder import ProgramBuilder
from neurosym.language.program import Ref
from neurosym.language.signatures import Schema
from neurosym.support.errors import ProgramError, brief, plural

_TOKEN = re.compile(r"([\w-]+)(?:\[([^\]]*)\])?")
_START, _END, _PADDING = "<START>", "<END>", "<NULL>"


def looks_like_tokens(text: str, schema: Schema) -> bool:
    """Rather than like English, or like a program in some grammar."""
    words = text.split()
    own = [word for word in words if word.upper() not in (_START, _END, _PADDING)]
    if len(words) < 2 or not all(map(_TOKEN.fullmatch, own)):
        return False
    strange = [word for word in own if word.partition("[")[0].lower() not in schema.operations]
    return not strange or (len(strange) < len(own) and ("[" in text or own != words))


def add_tokens(tokens: Iterable[str], builder: ProgramBuilder) -> None:
    calls = []
    for token in map(str.strip, tokens):
        if token.upper() == _END:
            break
        if token.upper() not in (_START, _PADDING):
            calls.append(_call(token, builder.schema))
    postfix = not (calls and calls[0][2])

    values: list[Ref] = []
    waiting: list[tuple[str, list[str], int, int]] = []  # each with the values that came before it
    for operation, arguments, arity in calls:
        if postfix and arity > len(values):
            raise ProgramError(f"in postfix order, {operation} lacks an input")
        waiting.append((operation, arguments, arity, len(values) - arity * postfix))
        while waiting and len(values) == waiting[-1][2] + waiting[-1][3]:
            operation, arguments, _, first = waiting.pop()
            values[first:] = [builder.call(operation, *values[first:], arguments=arguments)]
    if waiting:
        raise ProgramError(f"in prefix order, {waiting[-1][0]} lacks an input")
    if len(values) > 1:
        raise ProgramError(f"the tokens make {plural(len(values), 'program')}, not one")


def _call(token: str, schema: Schema) -> tuple[str, list[str], int]:
    """Its operation, its arguments, and how many inputs it takes."""
    if not (parts := _TOKEN.fullmatch(token)):
        raise ProgramError(f"expected a token such as name or name[argument], found {brief(token)}")
    operation = schema.operation(parts[1])
    arguments = parts[2].split(",") if parts[2] else []
    return operation, arguments, len(schema.operations[operation].inputs)
