"""Text as people really save it: compressed, with a byte-order mark, in UTF-16, with CRLF."""

import codecs
import gzip
import hashlib
import io
import json
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from neurosym.support.errors import NeurosymError

_GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a text file. A fault met while it is read becomes an error that names the file."""
    try:
        with ExitStack() as stack:
            raw: io.BufferedReader | gzip.GzipFile = stack.enter_context(path.open("rb"))
            if raw.peek(2).startswith(_GZIP_MAGIC):
                raw = stack.enter_context(gzip.GzipFile(fileobj=raw))
            wide = raw.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            yield stack.enter_context(io.TextIOWrapper(raw, "utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise NeurosymError(f"not UTF-8 text (byte {byte:#x}); save it as UTF-8", at=path) from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise NeurosymError(f"the gzip data is cut short or damaged ({error})", at=path) from None
    except OSError as error:
        raise NeurosymError(f"cannot be read: {error.strerror or error}", at=path) from None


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
        return json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise NeurosymError(f"not valid JSON: {error}", at=path) from None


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
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
