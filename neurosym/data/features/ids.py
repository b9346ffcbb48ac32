"""A file that names the rows of one large array."""

from pathlib import Path

from neurosym.data.features.npy_files import map_array
from neurosym.data.formats.record_files import holds_records
from neurosym.support.errors import NeurosymError, brief, plural
from neurosym.support.reading import read_json, read_text


def read_ids(path: Path | None, count: int) -> list[str | None]:
    """An id for each of ``count`` rows, from lines of text, a JSON list or a ``.npy``."""
    if path is None:
        return [None] * count
    values: object
    if path.suffix.lower() == ".npy":
        values = map_array(path).tolist()
    else:
        values = read_json(path) if holds_records(path) else read_text(path).rstrip().split("\n")
    return checked_ids(values, count, path)


def checked_ids(values: object, count: int, path: Path) -> list[str | None]:
    if not isinstance(values, list):
        raise NeurosymError(f"expected a list of ids, found {brief(values)}", at=path)
    if len(values) != count:
        cause = f"it has {plural(len(values), 'id')}, but there are {plural(count, 'image')}"
        raise NeurosymError(cause, at=path)
    return [_id(value, f"{path}, row {row}") for row, value in enumerate(values)]


def row_place(path: Path, row: int, name: str | None) -> str:
    return f"{path}, row {row}" + ("" if name is None else f" (id {brief(name)})")


def _id(value: object, place: str) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    if type(text) not in (str, int) or not str(text).strip():
        raise NeurosymError(f"its id is missing: found {brief(value)}", at=place)
    return str(text).strip()
