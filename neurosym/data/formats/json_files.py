"""The records of a JSON file, in whichever layouts its documents have."""

import itertools
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, TextIO

from neurosym.data.formats.records import Unreadable, lookup
from neurosym.support.conversion import fold
from neurosym.support.errors import NeurosymError, brief, plural
from neurosym.support.json_stream import JsonError, JsonStream, parse_json

_HEAD_CHARACTERS, _HEAD_LINES = 2**18, 20
_LONGEST_FIELD = 10_000


class RecordKind(NamedTuple):
    """How to find one kind of record in a file.

    Attributes:
        wrapper: The key that holds their list in the dataset's own release.
        marks: Keys that tell such a record from any other object.
        id_keys: With these, ``{id: record}`` is read too. A record that has none of them gets
            its id under the first.
    """

    wrapper: str
    marks: tuple[str, ...]
    id_keys: tuple[str, ...] = ()

    def fits(self, value: object) -> bool:
        return isinstance(value, dict) and any(fold(key) in self.marks for key in value)

    def with_id(self, record: dict[str, object], key: str) -> dict[str, object]:
        own = not self.id_keys or lookup(record, *self.id_keys) is not None
        return record if own else record | {self.id_keys[0]: key}


def json_records(file: TextIO, kind: RecordKind) -> Iterator[object]:
    stream, count = JsonStream(file), 0
    if not stream.peek():
        raise NeurosymError("the file is empty")
    by_lines = _is_json_lines(stream, kind)
    try:
        while stream.peek():
            for record in _line(stream, kind) if by_lines else _document(stream, kind):
                yield record
                count += 1
    except JsonError as error:
        where = f"after {plural(count, 'whole record')} (line {error.line}: {error.detail})"
        raise NeurosymError(f"the JSON {error.problem} {where}") from None


def _is_json_lines(stream: JsonStream, kind: RecordKind) -> bool:
    """Any line may be broken, the first one too, so half of them have to be records."""
    lines = [line for line in stream.lines_ahead(_HEAD_CHARACTERS) if line.strip()][:_HEAD_LINES]
    whole = 0
    for line in lines:
        with suppress(JsonError):
            whole += kind.fits(parse_json(line))
    return 2 * whole >= len(lines) > 0


def _line(stream: JsonStream, kind: RecordKind) -> Iterator[object]:
    try:
        value = stream.peek_document()
    except JsonError as error:
        yield Unreadable(f"line {stream.skip_line()} is not valid JSON ({error.detail})")
        return
    if not kind.fits(value) and _holds_records(value, kind):
        yield from _document(stream, kind)
    else:
        stream.skip_value()
        yield from _lone(value, kind)


def _holds_records(value: object, kind: RecordKind) -> bool:
    if isinstance(value, dict):
        table = kind.id_keys and any(map(kind.fits, value.values()))
        return bool(table) or kind.wrapper in map(fold, value)
    return isinstance(value, list) and all(isinstance(each, dict | list) for each in value)


def _document(stream: JsonStream, kind: RecordKind) -> Iterator[object]:
    if (first := stream.peek()) not in "[{":
        raise NeurosymError(f"expected JSON, which starts with {{ or [, found {first!r}")
    return stream.items() if first == "[" else _object(stream, kind)


def _object(stream: JsonStream, kind: RecordKind) -> Iterator[object]:
    """A wrapper, a table by id, or one record. Its members are held until that is known."""
    members: dict[str, object] = {}
    wraps, is_record, rows = False, False, 0
    for key in (keys := stream.keys()):
        is_record = is_record or fold(key) in kind.marks
        if fold(key) == kind.wrapper and stream.peek() in ("[", "{") and not is_record:
            wraps = True
            yield from _document(stream, kind)
            continue
        value = stream.value() if is_record else _unless_other_records(stream)
        rows += not (wraps or is_record) and kind.fits(value)
        if rows > 1:
            rest = ((each, stream.value()) for each in keys)
            yield from _table(itertools.chain(members.items(), [(key, value)], rest), kind)
            return
        members[key] = value
    if is_record and not wraps:
        yield from _lone(members, kind)
    elif rows and not wraps:
        yield from _table(iter(members.items()), kind)
    elif not wraps:
        found = brief(list(members))
        raise NeurosymError(f'expected a "{kind.wrapper}" list, found the keys {found}')


def _unless_other_records(stream: JsonStream) -> object:
    """A file of another kind should be refused without being loaded whole."""
    if stream.peek() != "[":
        return stream.value()
    items = stream.items()
    start = list(itertools.islice(items, _LONGEST_FIELD))
    if len(start) == _LONGEST_FIELD and isinstance(start[0], dict):
        deque(items, maxlen=0)
        return None
    return [*start, *items]


def _table(rows: Iterator[tuple[str, object]], kind: RecordKind) -> Iterator[object]:
    if not kind.id_keys:
        raise NeurosymError(f'expected a "{kind.wrapper}" list, found a table of records by id')
    for key, value in rows:
        if isinstance(value, dict):
            yield kind.with_id(value, key)
        else:
            yield Unreadable(f"expected a JSON object, found {brief(value)}", key)


def _lone(value: object, kind: RecordKind) -> list[object]:
    """One record, unless it is ``{column: {row: value}}``, which pandas writes by default."""
    if not isinstance(value, dict) or len(value) < 2:
        return [value]
    first = next(iter(value.values()))
    if all(isinstance(each, dict) and each.keys() == first.keys() for each in value.values()):
        rows = {row: {name: column[row] for name, column in value.items()} for row in first}
        numbered = rows.keys() == set(map(str, range(len(rows))))
        return [each if numbered else kind.with_id(each, row) for row, each in rows.items()]
    return [value]
