"""LXMERT's and bottom-up-attention's TSV: a row for each image, with its arrays in base64."""

import base64
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from neurosym.data.features.source import Entry, Source
from neurosym.data.features.tokens import relative_boxes
from neurosym.data.formats.records import as_int
from neurosym.support.conversion import fold
from neurosym.support.errors import RecordError, brief, located, plural
from neurosym.support.reading import open_text

_COLUMNS = (
    *("img_id", "img_h", "img_w", "objects_id", "objects_conf", "attrs_id", "attrs_conf"),
    *("num_boxes", "boxes", "features"),
)
_SIX_COLUMNS = "img_id", "img_w", "img_h", "num_boxes", "boxes", "features"  # width comes first
_LONGEST_ROW = 2**26  # sixty times a row of 100 regions; a file of another kind may be one line
_NUM_BOXES = re.compile(r"\d+(\.0)?|num_boxes")
_SAMPLE_BYTES = 2**25


class LxmertTsv(Source):
    def __init__(self, path: Path) -> None:
        super().__init__(path, {"source": "lxmert-tsv"}, [path], None)

    def entries(self, start: int) -> Iterator[Entry]:
        with open_text(self.path) as file:
            for number, line in itertools.islice(self._rows(file), start, None):
                yield self._entry(number, line)

    def estimate_tokens(self, first: int, regions: int | None) -> int:
        """Scaled up from the start of the file, since to count would be to read it all twice."""
        tokens = 0
        with open_text(self.path) as file:
            for number, line in self._rows(file):
                tokens += len(self._entry(number, line).features[:regions])
                # The descriptor's position counts bytes on the disk, compressed or not.
                if (position := os.lseek(file.fileno(), 0, os.SEEK_CUR)) > _SAMPLE_BYTES:
                    return tokens * self.path.stat().st_size // position
        return tokens

    def _rows(self, file: TextIO) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_ROW), ""), 1):
            if len(line) == _LONGEST_ROW:
                cause = f"it is over the limit of {_LONGEST_ROW:,} characters"
                raise RecordError(cause, at=f"{self.path}, row {number}")
            names = line.casefold().replace("image_", "img_") if len(line) < 1000 else ""
            header = tuple(map(fold, _fields(names))) in (_COLUMNS, _SIX_COLUMNS)
            if not header and not line.isspace():
                yield number, line

    def _entry(self, number: int, line: str) -> Entry:
        fields = _fields(line)
        place = f"{self.path}, row {number} (id {brief(fields[0])})"
        with located(place):
            columns = _SIX_COLUMNS if _has_six(fields) else _COLUMNS
            if len(fields) != len(columns):
                cut = "the row is cut short, or " if len(fields) < len(_COLUMNS) else ""
                raise RecordError(
                    f"{cut}this is not LXMERT's TSV: expected {len(_COLUMNS)} columns between "
                    f"tabs ({', '.join(_COLUMNS)}) or bottom-up-attention's six, "
                    f"found {len(fields)}"
                )
            row = dict(zip(columns, fields, strict=True))
            count, width, height = (as_int(row[n], n) for n in ("num_boxes", "img_w", "img_h"))
            boxes, features = _floats(row, "boxes"), _floats(row, "features")
            if len(boxes) != 4 * count:
                found = plural(len(boxes), "number")
                raise RecordError(f"num_boxes is {count}, but boxes has {found}, not {4 * count}")
            size = len(features) // count if count else 0
            if size * count != len(features) or (count and not size):
                found = f"{plural(len(features), 'number')} for {plural(count, 'region')}"
                raise RecordError(f"the row is cut short, or num_boxes is wrong: {found}")
            relative = relative_boxes(boxes.reshape(count, 4), width, height)
            return Entry(row["img_id"], place, features.reshape(count, size), relative)


def _fields(line: str) -> list[str]:
    fields = [field.strip().strip('"') for field in line.split("\t")]
    wanted = len(_SIX_COLUMNS if _has_six(fields) else _COLUMNS)
    while len(fields) > wanted and not fields[-1]:
        fields.pop()
    return fields


def _has_six(fields: list[str]) -> bool:
    """A row of ten that is cut short has base64 where this has num_boxes."""
    return len(fields) >= len(_SIX_COLUMNS) and bool(_NUM_BOXES.fullmatch(fields[3]))


def _floats(row: dict[str, str], column: str) -> NDArray[np.floating]:
    text = row[column]
    if text.startswith("b'") and text.endswith("'"):  # how Python 3's csv module writes bytes
        text = text[2:-1]
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError as error:
        raise RecordError(f"{column} is cut short, or is not valid base64 ({error})") from None
    if len(data) % 4:
        raise RecordError(f"{column} is cut short: {len(data):,} bytes are not whole float32s")
    return np.frombuffer(data, "<f4")
