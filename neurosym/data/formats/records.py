"""The fields of a record, however the tool that wrote it spells its keys, lists and numbers."""

import ast
import functools
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from neurosym.support.conversion import fold, to_int
from neurosym.support.errors import RecordError, brief
from neurosym.support.json_stream import JsonError, parse_json

Record: TypeAlias = Mapping[str, object]
"""One JSON object of a dataset's file, such as a question or a scene."""

_LONGEST_LITERAL = 10**5  # Python's parser takes some hundred bytes for each character
# Each value ends in a mark. NumPy prints ['a' 'b'], which Python would read as one string.
_LITERAL = re.compile(
    r"""(?:(?:'[^'\\]*'|"[^"\\]*"|True|False|None|-?[\d.]+(?:e-\d+)?)?\s*[][{},:]\s*)*+"""
)
_folded = functools.lru_cache(maxsize=2**10)(fold)  # a file has millions of keys, but few kinds


class Unreadable(NamedTuple):
    """Stands for a broken line of JSON Lines, or a broken row of a table, which fails alone."""

    cause: str
    id: str | None = None


def as_record(value: object) -> Record:
    if isinstance(value, dict):
        return value
    if isinstance(value, Unreadable):
        raise RecordError(value.cause)
    if not isinstance(record := unprinted(value), dict):
        raise RecordError(f"expected a JSON object, found {brief(value)}")
    return record


def as_list(value: object, name: str) -> list[object]:
    """Also from parallel lists, in which Hugging Face and TensorFlow store a list of records."""
    if isinstance(value, list):
        return value
    if isinstance(given := unprinted(value), list):
        return given
    if not is_parallel_lists(given):
        raise RecordError(f"{name} should be a list, found {brief(value)}")
    columns = {key: each for key, each in as_record(given).items() if isinstance(each, list)}
    if len({len(each) for each in columns.values()}) > 1:
        lengths = {key: len(each) for key, each in columns.items()}
        raise RecordError(f"the lists of {name} should be equally long, found {brief(lengths)}")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def is_parallel_lists(value: object) -> bool:
    fields = value.values() if isinstance(value, dict) else ()
    return {type(each) for each in fields} - {type(None)} == {list}


def as_int(value: object, name: str) -> int:
    try:
        return to_int(value)
    except ValueError as error:
        raise RecordError(f"{name}: {error}") from None


def unprinted(value: object) -> object:
    """A list or a record that a table's text column holds as JSON, or as Python prints it."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))):
        return value
    with suppress(JsonError):
        return parse_json(value)
    if len(value) < _LONGEST_LITERAL and _LITERAL.fullmatch(value):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return ast.literal_eval(value.strip())
    return value


def lookup(record: Record, *names: str) -> object:
    """The first of these keys that has a value, however it is cased or padded; else None.

    NaN, which is unequal to itself, is how pandas says that there is none.
    """
    for name in names:
        if (value := record.get(name)) is not None and (type(value) is not float or value == value):
            return value
    folded = {_folded(k): v for k, v in record.items() if type(v) is not float or v == v}
    return next((folded[name] for name in names if folded.get(name) is not None), None)


def as_id(given: object) -> str:
    """A spreadsheet saves a whole number as 17.0."""
    return str(int(given) if isinstance(given, float) and given.is_integer() else given).strip()
