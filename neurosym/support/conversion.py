"""Plain data to typed values: forgiving about how a value is spelt, strict about what it is."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar, get_args, get_origin

import attrs
import cattrs
from cattrs.gen import make_dict_structure_fn

from neurosym.support.errors import NeurosymError, brief, suggestion
from neurosym.support.resources import expanded

T = TypeVar("T")
Setting: TypeAlias = bool | int | float | str | Sequence[int | float | str] | None
"""A value that a library or a config hands to a constructor."""


def convert(data: object, target: type[T]) -> T:
    """``data`` as a ``target``, or an error that names the key and the cause."""
    try:
        return _converter.structure(data, target)
    except (cattrs.BaseValidationError, ValueError, TypeError, NeurosymError) as error:
        key, cause = next(_faults(error, ""))
        raise NeurosymError(cause, at=key.lstrip(".") or None) from None


def plain(value: object) -> object:
    """The inverse of `convert`: data that JSON can hold."""
    return _converter.unstructure(value)


def fold(key: object) -> str:
    """One spelling for ``Batch-Size``, ``batch size`` and ``batch_size``."""
    return str(key).strip().casefold().replace("-", "_").replace(" ", "_")


def to_float(value: object) -> float:
    if isinstance(value, int | float | str) and not isinstance(value, bool):
        try:
            if math.isfinite(number := float(value)):
                return number
        except (ValueError, OverflowError):
            pass
    raise ValueError(f"expected a number, found {brief(value)}")


def to_int(value: object) -> int:
    if type(value) is int:
        return value
    try:
        if (number := to_float(value)).is_integer():
            return int(number)
    except ValueError:
        pass
    raise ValueError(f"expected a whole number, found {brief(value)}")


def _to_bool(value: object) -> bool:
    if (word := fold(value)) in ("true", "yes", "1", "false", "no", "0"):
        return word in ("true", "yes", "1")
    raise ValueError(f"expected true or false, found {brief(value)}")


def _to_str(value: object) -> str:
    if isinstance(value, str | int | float | Path) and not isinstance(value, bool):
        return str(value).strip()
    raise ValueError(f"expected text, found {brief(value)}")


def _to_choice(value: object, choices: object) -> object:
    for choice in get_args(choices):
        if fold(value) == fold(choice):
            return choice
    raise ValueError(f"{brief(value)} is not allowed{suggestion(str(value), get_args(choices))}")


def _to_setting(value: object, _: object = None) -> object:
    if isinstance(value, list | tuple):
        return [_to_setting(item) for item in value]
    return value if isinstance(value, bool | int | float | None) else _to_str(value)


def _to_sequence(value: object, target: type) -> object:
    if isinstance(value, str):  # one item, or a flag's "16,32"; never a string's letters
        value = [item for item in value.strip("[] ").split(",") if item]
    if not isinstance(value, list | tuple):
        value = [value]
    container = get_origin(target) or list
    return container(_converter.structure(item, get_args(target)[0]) for item in value)


def _is_choice(target: object) -> bool:
    return get_origin(target) is Literal


def _is_sequence(target: object) -> bool:
    return get_origin(target) is list or (get_origin(target) is tuple and ... in get_args(target))


def _table_reader(cls: type[T]) -> Callable[[object, type[T]], T]:
    structure = make_dict_structure_fn(cls, _converter)
    known = attrs.fields_dict(cls)  # type: ignore[arg-type]

    def read(data: object, _: type[T]) -> T:
        if not isinstance(data, Mapping):
            raise ValueError(f"expected a table of keys and values, found {brief(data)}")
        table = {fold(key): value for key, value in data.items()}
        if len(table) < len(data):
            twice = next(key for key in table if sum(fold(other) == key for other in data) > 1)
            raise ValueError(f"{twice} is given twice")
        for key in table:
            if key not in known:
                raise ValueError(f"unknown key {key!r}{suggestion(key, known)}")
        return structure(table, cls)

    return read


def _faults(error: BaseException, key: str) -> Iterator[tuple[str, str]]:
    """Flatten cattrs' nested exception groups into (dotted key, cause) pairs."""
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, cattrs.AttributeValidationNote):
            key += f".{note.name}"
        elif isinstance(note, cattrs.IterableValidationNote):
            key += f".{note.index}"
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _faults(inner, key)
    elif isinstance(error, KeyError):
        yield key, "this key is required"
    elif isinstance(error, AttributeError):
        yield key, "expected a table of keys and values"
    else:
        yield key, str(error)


_converter = cattrs.Converter()
_converter.register_structure_hook(bool, lambda value, _: _to_bool(value))
_converter.register_structure_hook(int, lambda value, _: to_int(value))
_converter.register_structure_hook(float, lambda value, _: to_float(value))
_converter.register_structure_hook(str, lambda value, _: _to_str(value))
_converter.register_structure_hook(Path, lambda value, _: expanded(_to_str(value)))
_converter.register_structure_hook_func(lambda target: target == Setting, _to_setting)
_converter.register_structure_hook_func(_is_choice, _to_choice)
_converter.register_structure_hook_func(_is_sequence, _to_sequence)
_converter.register_structure_hook_factory(attrs.has, _table_reader)
