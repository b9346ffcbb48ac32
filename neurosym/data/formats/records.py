"""Stream the records of a JSON file of any size, whichever way it is laid out."""

import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TextIO, TypeAlias

import ijson

from neurosym.support.conversion import fold, to_int
from neurosym.support.errors import NeurosymError, RecordError, brief, plural
from neurosym.support.reading import open_text

Record: TypeAlias = Mapping[str, object]
"""One JSON object of a dataset's file, such as a question or a scene."""


def read_records(
    path: Path, wrapper: str, *, marks: tuple[str, ...], id_key: str | None = None
) -> Iterator[object]:
    """Yield the items of ``{wrapper: [...]}`` or of a bare list, or the lines of JSON Lines.

    Args:
        path: The file.
        wrapper: The key that holds the list in the dataset's own release.
        marks: Keys that tell a lone record from a file of some other kind.
        id_key: Also read ``{id: record}``, and put each id into its record under this key.
    """
    count = 0
    try:
        table = _locate_table(path, wrapper, marks) if id_key else None
        if id_key and table is not None:
            records = _table_rows(path, table, id_key)
        else:
            records = _list_items(path, _locate(path, wrapper, marks))
        for record in records:
            yield record
            count += 1
    except ijson.JSONError as error:
        raw = error.args[0]
        detail = raw.decode(errors="replace") if isinstance(raw, bytes) else str(raw)
        cause = "is cut short" if "EOF" in detail or "Incomplete" in detail else "is not valid"
        near = " ".join(detail.partition("(right here)")[0].split())
        message = f"the JSON {cause} after {plural(count, 'whole record')} ({near})"
        raise NeurosymError(message, at=path) from None
    if not count:
        raise NeurosymError(f"the file holds no {wrapper}", at=path)


def looks_like_json(path: Path) -> bool:
    if {".json", ".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes}:
        return True
    return _first_character(path) in "[{"


def as_record(value: object) -> Record:
    if isinstance(value, _Unreadable):
        raise RecordError(value.cause)
    if not isinstance(value, dict):
        raise RecordError(f"expected a JSON object, found {brief(value)}")
    return value


def stray_id(value: object) -> str | None:
    """The id under which a file holds something that is no record."""
    return value.id if isinstance(value, _Unreadable) else None


def as_list(value: object, name: str) -> list[object]:
    if not isinstance(value, list):
        raise RecordError(f"{name} should be a list, found {brief(value)}")
    return value


def as_int(value: object, name: str) -> int:
    try:
        return to_int(value)
    except ValueError as error:
        raise RecordError(f"{name}: {error}") from None


def lookup(record: Record, *names: str) -> object:
    """The first of these keys that has a value, however it is cased or padded; else None."""
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    folded = {fold(key): value for key, value in record.items()}
    return next((folded[name] for name in names if folded.get(name) is not None), None)


class _Unreadable(NamedTuple):
    """Stands for a broken line of JSON Lines, or a broken row of a table, which fails alone."""

    cause: str
    id: str | None = None


def _list_items(path: Path, prefix: str) -> Iterator[object]:
    by_line = not prefix and not isinstance(_first_line(path), _Unreadable)
    with open_text(path) as file:
        whole = ijson.items(_Utf8(file), prefix, multiple_values=True, use_float=True)
        yield from _lines(file) if by_line else whole


def _table_rows(path: Path, prefix: str, id_key: str) -> Iterator[object]:
    with open_text(path) as file:
        for key, value in ijson.kvitems(_Utf8(file), prefix, multiple_values=True, use_float=True):
            if isinstance(value, dict):
                yield value | {id_key: key}
            else:
                yield _Unreadable(f"expected a JSON object, found {brief(value)}", key)


def _lines(file: TextIO) -> Iterator[object]:
    for number, line in enumerate(file, 1):
        if line.strip():
            try:
                yield json.loads(line)
            except (ValueError, RecursionError) as error:
                yield _Unreadable(
                    f"line {number} is not valid JSON ({getattr(error, 'msg', error)})"
                )


def _first_line(path: Path) -> object:
    with open_text(path) as file:
        return next(_lines(file))


class _Utf8:
    """ijson's fast parser reads UTF-8 bytes, whatever the file was saved in."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        return self._file.read(size).encode()


def _first_character(path: Path) -> str:
    with open_text(path) as file:
        while chunk := file.read(1024):
            if text := chunk.lstrip():
                return text[0]
    raise NeurosymError("the file is empty", at=path)


def _locate_table(path: Path, wrapper: str, marks: tuple[str, ...]) -> str | None:
    """The ijson prefix of ``{id: record}``, if that is the layout. It stops at the first mark."""
    if _first_character(path) != "{":
        return None
    depth, outer = 0, ""
    with open_text(path) as file:
        for event, key in ijson.basic_parse(_Utf8(file), multiple_values=True, use_float=True):
            depth += event.startswith("start_") - event.startswith("end_")
            if depth == 0 or (depth == 2 and event == "start_array" and fold(outer) == wrapper):
                break
            if event == "map_key" and depth == 1:
                outer = key
            if event == "map_key" and fold(key) in marks:
                if depth == 1:
                    break
                if depth == 2 + (wrapped := fold(outer) == wrapper):
                    return outer if wrapped else ""
    return None


def _locate(path: Path, wrapper: str, marks: tuple[str, ...]) -> str:
    """The ijson prefix of the records."""
    first = _first_character(path)
    if first == "[":
        return "item"
    if first != "{":
        raise NeurosymError(f"expected JSON, which starts with {{ or [, found {first!r}", at=path)
    keys = []
    with open_text(path) as file:
        events = ijson.parse(_Utf8(file), multiple_values=True, use_float=True)
        for (prefix, event, key), (_, following, _) in itertools.pairwise(events):
            if not prefix and event == "map_key":
                if fold(key) == wrapper and following == "start_array":
                    return f"{key}.item"
                keys.append(key)
            elif not prefix and event == "end_map":
                break
    if not any(fold(key) in marks for key in keys):
        raise NeurosymError(f'expected a "{wrapper}" list, found the keys {brief(keys)}', at=path)
    return ""
