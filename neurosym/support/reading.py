"""Files as people really give them: compressed, piped, in UTF-16, with a byte-order mark."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import shutil
import tempfile
import tomllib
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from neurosym.support.errors import NeurosymError
from neurosym.support.json_stream import JsonError, parse_json

_DECOMPRESSORS: Mapping[bytes, Callable[[BinaryIO], object]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive; unpack it, and name the file in it",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; decompress it first",
    b"\x89HDF": "an HDF5 file, which is read only as features, under a name that ends in .h5",
    b"\x93NUMPY": "a NumPy file, which is read only as features, under a name that ends in .npy",
    b"\xff\xff\xff\xff": "an Arrow file; save it as Parquet or JSON",
    b"ARROW1": "an Arrow file; save it as Parquet or JSON",
    b"PAR1": "a Parquet file, where text is expected",
    b"\x80": "a Python pickle, which could run code; save it as JSON",
    b"\x89PNG": "an image, where text is expected",
    b"\xff\xd8\xff": "an image, where text is expected",
}
_pipe_copies: ContextVar[Path | None] = ContextVar("pipe copies", default=None)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Decompressed and seekable. A fault met while it is read becomes an error that names it."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_seekable(path))
            for magic, decompress in _DECOMPRESSORS.items():
                if starts_with(file, magic):
                    file = stack.enter_context(cast(BinaryIO, decompress(file)))
            yield file
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise NeurosymError(f"not UTF-8 text (byte {byte:#x}); save it as UTF-8", at=path) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        damaged = f"the compressed data is cut short or damaged ({error})"
        reason = getattr(error, "strerror", None)  # only the system's own errors have one
        raise NeurosymError(f"cannot be read: {reason}" if reason else damaged, at=path) from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with open_bytes(path) as file, as_text(file, path) as text:
        yield text


def as_text(file: BinaryIO, path: Path) -> TextIO:
    for magic, kind in _NOT_TEXT.items():
        if starts_with(file, magic):
            raise NeurosymError(f"it is {kind}", at=path)
    wide = starts_with(file, codecs.BOM_UTF16_LE) or starts_with(file, codecs.BOM_UTF16_BE)
    return io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig")


def starts_with(file: BinaryIO, magic: bytes) -> bool:
    start = file.read(len(magic))
    file.seek(0)
    return start == magic


@contextmanager
def keeping_pipes() -> Iterator[None]:
    """A pipe can be read only once. Within this block, opening it again gives the same bytes."""
    if _pipe_copies.get():
        yield
        return
    with tempfile.TemporaryDirectory(prefix="neurosym-") as folder:
        token = _pipe_copies.set(Path(folder))
        try:
            yield
        finally:
            _pipe_copies.reset(token)


def _seekable(path: Path) -> BinaryIO:
    name = hashlib.sha256(bytes(path)).hexdigest()
    kept = folder / name if (folder := _pipe_copies.get()) else None
    if kept and kept.exists():
        return kept.open("rb")
    if (file := path.open("rb")).seekable():
        return file
    copy = kept.open("w+b") if kept else cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115
    with file:
        shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def read_text(path: Path) -> str:
    with open_text(path) as file:
        text = file.read()
    if not text.strip():
        raise NeurosymError("the file is empty", at=path)
    return text


def read_toml(path: Path) -> dict[str, object]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise NeurosymError(f"not valid TOML: {error}", at=path) from None


def read_json(path: Path) -> object:
    """A small JSON file, whole."""
    try:
        return parse_json(read_text(path))
    except JsonError as error:
        raise NeurosymError(str(error), at=path) from None


def read_versioned(path: Path, newest: int) -> dict[str, object]:
    """One of this package's stored JSON files, unless a later release wrote it."""
    data = read_json(path)
    version = data.get("format_version") if isinstance(data, dict) else None
    if not isinstance(data, dict) or not isinstance(version, int):
        raise NeurosymError("corrupt: it has no format_version", at=path)
    if version > newest:
        cause = f"its format is version {version}; this release reads up to {newest}, so upgrade"
        raise NeurosymError(cause, at=path)
    return data


def file_digest(path: Path) -> str:
    with _seekable(path) as file:
        return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def visible_paths(folder: Path) -> list[Path]:
    """All that is in and below a folder, in order, without what is hidden."""
    return [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("*/**/*")])  # follows linked subfolders
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
