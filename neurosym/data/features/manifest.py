"""The files of a feature store, and ``store.json``, which says how much of them counts."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import attrs
import numpy as np

from neurosym.support.bounds import within
from neurosym.support.conversion import convert
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_versioned

FORMAT_VERSION = 1
MANIFEST = "store.json"
DATA = "features.bin"
INDEX = "index.jsonl"

StoredType: TypeAlias = Literal["float32", "float16"]


@attrs.frozen(kw_only=True)
class Manifest:
    """What ``store.json`` holds.

    Attributes:
        provenance: How the features were made. Stores are compatible if theirs are equal.
        features: The numbers in a token, a box's included.
        grid: The rows and columns of every image's tokens; empty for regions.
        regions: The most regions that an image keeps.
        source: A digest of the names, sizes and times of the files read so far.
        images: The lines of the index.
        tokens: The rows of the data file.
        index_bytes: The length of the index.
    """

    format_version: int = FORMAT_VERSION
    finished: bool
    provenance: str
    dtype: StoredType
    features: int = attrs.field(validator=within(1))
    grid: tuple[int, ...]
    regions: int | None
    source: str
    images: int
    tokens: int
    index_bytes: int

    @property
    def stored_type(self) -> np.dtype[np.floating]:
        return np.dtype("<f2" if self.dtype == "float16" else "<f4")

    @property
    def token_bytes(self) -> int:
        return self.features * self.stored_type.itemsize

    @property
    def file_sizes(self) -> dict[str, int]:
        return {DATA: self.tokens * self.token_bytes, INDEX: self.index_bytes}


class IndexLine(NamedTuple):
    """One image. Without an id, its row is its image_index."""

    id: str | None
    tokens: int

    def encode(self) -> bytes:
        return f"{json.dumps(self._asdict())}\n".encode()


def read_manifest(folder: Path) -> Manifest:
    """The manifest, once the files are known to hold all that it counts."""
    data = read_versioned(folder / MANIFEST, FORMAT_VERSION)
    with located(folder / MANIFEST):
        manifest = convert(data, Manifest)
    for name, expected in manifest.file_sizes.items():
        path = folder / name
        if expected and not path.is_file():
            raise NeurosymError("is missing; copy or make the store again", at=path)
        size = path.stat().st_size if expected else 0
        if size < expected or (manifest.finished and size > expected):
            fault = "is cut short" if size < expected else "is too long"
            cause = f"{fault}: {size:,} bytes, not {expected:,}; copy or make the store again"
            raise NeurosymError(cause, at=path)
    return manifest


def read_index(folder: Path, manifest: Manifest) -> list[IndexLine]:
    if not manifest.images:
        return []
    try:
        with (folder / INDEX).open("rb") as file:
            rows = json.loads(b"[%b]" % b",".join(file.read(manifest.index_bytes).splitlines()))
        lines = [IndexLine(row["id"], row["tokens"]) for row in rows]
        if (len(lines), sum(line.tokens for line in lines)) == (manifest.images, manifest.tokens):
            return lines
    except (ValueError, KeyError, TypeError):
        pass
    raise NeurosymError(f"corrupt: it does not agree with {MANIFEST}", at=folder / INDEX)


def provenance_line(facts: Mapping[str, object]) -> str:
    """``key=value`` pairs by key. Saved models hold these lines, so the form must never change."""

    def spelt(value: object) -> str:
        plain = isinstance(value, str) and re.fullmatch(r"[\w.,:/+-]+", value)
        return str(value) if plain else json.dumps(value, separators=(",", ":"), default=str)

    return " ".join(f"{key}={spelt(facts[key])}" for key in sorted(facts))
