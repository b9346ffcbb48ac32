"""Stream the records of a JSON or Parquet file of any size, or of a folder of such files."""

from collections.abc import Iterator
from pathlib import Path

from neurosym.data.formats import parquet
from neurosym.data.formats.json_files import RecordKind, json_records
from neurosym.data.formats.records import Unreadable
from neurosym.support.errors import NeurosymError
from neurosym.support.reading import as_text, open_bytes, open_text, starts_with

_SUFFIXES = {".json", ".jsonl", ".ndjson", ".parquet", ".pq", ".arrow"}
_ABOUT_THE_DATASET = ".", "dataset_info", "state.json"  # hidden files, and Hugging Face's own


def read_records(path: Path, kind: RecordKind) -> Iterator[object]:
    """One that is broken comes as an `Unreadable`, if those after it can still be found."""
    empty = True
    for record in _folder_records(path, kind) if path.is_dir() else _file_records(path, kind):
        empty = False
        yield record
    if empty:
        raise NeurosymError(
            f"the {'folder' if path.is_dir() else 'file'} holds no {kind.wrapper}", at=path
        )


def record_files(folder: Path) -> list[Path]:
    visible = (
        path for path in sorted(folder.iterdir()) if not path.name.startswith(_ABOUT_THE_DATASET)
    )
    return [path for path in visible if _has_suffix(path) and path.is_file()]


def holds_records(path: Path) -> bool:
    """Or else it is plain text."""
    if _has_suffix(path) or path.is_dir():
        return True
    with open_bytes(path) as file:
        if starts_with(file, parquet.MAGIC):
            return True
    with open_text(path) as text:
        while chunk := text.read(1024):
            if start := chunk.lstrip():
                return start[0] in "[{"
    raise NeurosymError("the file is empty", at=path)


def _has_suffix(path: Path) -> bool:
    return not _SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes)


def _file_records(path: Path, kind: RecordKind) -> Iterator[object]:
    with open_bytes(path) as file:
        try:
            if starts_with(file, parquet.MAGIC):
                yield from parquet.parquet_records(file)
            else:
                with as_text(file, path) as text:
                    yield from json_records(text, kind)
        except NeurosymError as error:
            raise NeurosymError(error.cause, at=path) from None


def _folder_records(folder: Path, kind: RecordKind) -> Iterator[object]:
    for path in record_files(folder):
        try:
            yield from _file_records(path, kind)
        except NeurosymError as error:
            yield Unreadable(str(error))
