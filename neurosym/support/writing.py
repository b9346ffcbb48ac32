"""Writes that either finish or leave what was there before."""

import base64
import bz2
import glob
import gzip
import itertools
import json
import lzma
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, TextIO

from neurosym.support.errors import NeurosymError

LOCK = ".lock"
DRAFTS = ".*.partial"
"""The names of what a killed process was writing."""

_COMPRESSORS: Mapping[str, Callable[..., TextIO]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_TEXT: Mapping[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace"}


@contextmanager
def replacing_file(path: Path) -> Iterator[TextIO]:
    """Write beside ``path``, and take its place only if the block ends without an error."""
    if path.is_dir():
        raise NeurosymError("is a folder; give the name of a file", at=path)
    # A pipe must not be renamed over, nor the file that a shell has put behind /dev/stdout.
    if path.exists() and (not path.is_file() or path.parent.as_posix() in ("/dev", "/dev/fd")):
        with write_errors(path), path.open("a", **_TEXT) as file:
            yield file
        return
    opened = _COMPRESSORS.get(path.suffix.lower(), Path.open)
    with _draft(path) as draft, opened(draft, "wt", **_TEXT) as file:
        yield file


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Fill a hidden folder, and name it ``path`` only if the block ends without an error."""
    require_vacant(path)
    with _draft(path) as draft:
        draft.mkdir()
        yield draft


def require_vacant(
    path: Path, advice: str = "choose another folder", *, but: Iterable[str] = ()
) -> None:
    """Files that match a pattern in ``but`` do not count."""
    if path.exists() and (
        not path.is_dir()
        or not all(any(fnmatch(p.name, each) for each in (LOCK, *but)) for p in path.iterdir())
    ):
        raise NeurosymError(f"already exists and is not an empty folder; {advice}", at=path)


def write_bytes(path: Path, data: bytes) -> None:
    with _draft(path) as draft:
        draft.write_bytes(data)


def write_json(path: Path, data: object) -> None:
    with replacing_file(path) as file:
        json.dump(data, file, indent=1)
        file.write("\n")


def write_records(
    path: Path, records: Iterable[object], *, key: str = "", info: Mapping[str, object] = {}
) -> None:
    with record_writer(path, key=key, info=info) as add:
        for record in records:
            add(record)


@contextmanager
def record_writer(
    path: Path, *, key: str = "", info: Mapping[str, object] = {}
) -> Iterator[Callable[[object], object]]:
    """Stream a JSON list, one record a line; with ``key``, wrap it as ``{"info":, key:}``."""
    with replacing_file(path) as file:
        file.write(f'{{"info": {json.dumps(info)}, "{key}": [' if key else "[")
        separators = itertools.chain(["\n"], itertools.repeat(",\n"))
        yield lambda record: file.write(next(separators) + _as_json(record))
        file.write("\n]}\n" if key else "\n]\n")


def write_table(path: Path, rows: Iterable[tuple[str, object]]) -> None:
    """Stream ``{id: record}``, one record a line."""
    with replacing_file(path) as file:
        file.write("{")
        for index, (key, record) in enumerate(rows):
            file.write(f"{',' if index else ''}\n{json.dumps(key)}: {_as_json(record)}")
        file.write("\n}\n")


@contextmanager
def write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NeurosymError(f"cannot be written: {error.strerror or error}", at=path) from None


def _as_json(record: object) -> str:
    """A record from a Parquet file may hold bytes or dates."""

    def as_text(value: object) -> str:
        return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)

    return json.dumps(record, default=as_text)


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    target = path.resolve()  # write through a link, not over it
    draft = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with write_errors(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            for earlier in target.parent.glob(f".{glob.escape(target.name)}.*.partial"):
                if _abandoned(earlier):
                    _remove(earlier)
            yield draft
            _flush(draft)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        _remove(draft)


def _abandoned(draft: Path) -> bool:
    """Whether the process in its name has ended."""
    try:
        os.getpgid(int(draft.suffixes[-2][1:]))
    except (OSError, ValueError, OverflowError, AttributeError) as error:  # Windows lacks getpgid
        return isinstance(error, ProcessLookupError)
    return False


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def _flush(draft: Path) -> None:
    """Put the data on the disk before the rename, lest a power cut leave a hollow file."""
    for path in draft.iterdir() if draft.is_dir() else [draft]:
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
