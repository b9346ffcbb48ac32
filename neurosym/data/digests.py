"""Digests that tell whether a user's data has changed."""

import hashlib
from pathlib import Path

import attrs

from neurosym.data.examples import Sources
from neurosym.support.reading import file_digest, visible_paths

_READ_WHOLE, _SAMPLE = 200 * 10**6, 2**12


def source_digests(sources: Sources) -> dict[str, str]:
    paths = attrs.asdict(sources, filter=lambda _, value: isinstance(value, Path))
    paths |= {f"questions in {path.name}": path for path in sources.more_questions}
    return {name: path_digest(path) for name, path in paths.items()}


def path_digest(path: Path) -> str:
    """Of a folder too large to read, it covers each file's name, its size and its last bytes."""
    if not path.is_dir():
        return file_digest(path) if path.exists() else ""
    files = (each for each in visible_paths(path) if each.is_file())
    sizes = {each.relative_to(path): each.stat().st_size for each in files}
    whole, digest = sum(sizes.values()) < _READ_WHOLE, hashlib.sha256()
    for name, size in sizes.items():
        with (path / name).open("rb") as file:
            file.seek(0 if whole else max(0, size - _SAMPLE))
            digest.update(f"{name.as_posix()!a} {size}".encode() + file.read())
    return digest.hexdigest()
