"""The types and operations of a language, and the lookups that check a use of them."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

import attrs

from neurosym.language.program import Argument
from neurosym.support.conversion import to_int
from neurosym.support.errors import NeurosymError, ProgramError, brief, suggestion

CLASS_READOUT = "class"
"""The read-out that picks one of the answers."""

_SURROGATE = re.compile("[\ud800-\udfff]")  # half a character, which no encoding can hold


@attrs.frozen(kw_only=True)
class Type:
    """What a step's output or an argument can be.

    Attributes:
        values: Every value of a closed type. Without them, an argument may be any word.
        literal: How an argument of this type is written.
        fields: The names and types of its parts, if it is a record of several outputs.
        readout: How a network's output of this type is read. A closed type is read as a class.
    """

    values: tuple[str, ...] = ()
    literal: Literal["word", "integer"] = "word"
    fields: dict[str, str] = attrs.field(factory=dict, hash=False)
    readout: str | None = attrs.field()

    @readout.default
    def _class_if_closed(self) -> str | None:
        return CLASS_READOUT if self.values else None


@attrs.frozen(kw_only=True)
class Signature:
    """The types of an operation's arguments (written in the program), inputs and output."""

    arguments: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    output: str


@attrs.frozen(kw_only=True)
class Schema:
    """Everything that a program is checked against."""

    name: str
    types: dict[str, Type] = attrs.field(hash=False)
    operations: dict[str, Signature] = attrs.field(hash=False)

    def __attrs_post_init__(self) -> None:
        for user, name in self._type_uses():
            if name not in self.types:
                hint = suggestion(name, self.types)
                raise NeurosymError(f"the type {name} is not declared{hint}", at=user)

    def operation(self, spelling: str) -> str:
        """The declared name of an operation, however it is cased or padded."""
        if spelling in self.operations:
            return spelling
        if name := _match(spelling, self.operations):
            return name
        hint = suggestion(spelling, self.operations)
        raise ProgramError(f"{spelling[:60]} is not a {self.name} operation{hint}")

    def argument(self, spelling: Argument, type_name: str) -> Argument:
        """The canonical value of an argument of the given type."""
        declared = self.types[type_name]
        if declared.literal == "integer":
            return _natural_number(str(spelling) if isinstance(spelling, str) else spelling)
        word = str(spelling).strip()
        if word in declared.values or not (declared.values or _SURROGATE.search(word)):
            return word
        if value := _match(word, declared.values):
            return value
        hint = suggestion(word, declared.values)
        raise ProgramError(f"{brief(word)} is not a value of {type_name}{hint}")

    def _type_uses(self) -> Iterator[tuple[str, str]]:
        for name, declared in self.types.items():
            for used in declared.fields.values():
                yield f"types.{name}", used
        for name, signature in self.operations.items():
            for used in (*signature.arguments, *signature.inputs, signature.output):
                yield f"operations.{name}", used


def _match(spelling: str, names: Iterable[str]) -> str | None:
    folded = spelling.strip().casefold()
    return next((name for name in names if name.casefold() == folded), None)


def _natural_number(spelling: Argument) -> int:
    try:
        number = to_int(spelling)
    except ValueError as error:
        raise ProgramError(str(error)) from None
    if not 0 <= number < 2**31:
        raise ProgramError(f"expected a number from 0 to {2**31 - 1}, found {brief(spelling)}")
    return number
