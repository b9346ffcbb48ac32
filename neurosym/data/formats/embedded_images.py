"""Images that lie in records, as ``{"image": {"bytes": ..., "path": ...}}``."""

import base64
import itertools
from contextlib import suppress
from pathlib import Path

from neurosym.data.formats.json_files import RecordKind
from neurosym.data.formats.record_files import read_records
from neurosym.data.formats.records import Record, lookup
from neurosym.data.images import Embedded
from neurosym.support.errors import NeurosymError, RecordError, brief

IMAGES = RecordKind("questions", ("image",), id_keys=("id",))
_LOOKED_AT = 50


def embedded_image(record: Record) -> Embedded | None:
    """JSON holds its bytes in base64, or as a list of numbers."""
    image = lookup(record, "image")
    data = image.get("bytes") if isinstance(image, dict) else image
    if not data or not isinstance(image, dict | bytes):
        return None
    with suppress(ValueError, TypeError):
        if isinstance(data, str | bytes | list):
            return Embedded(base64.b64decode(data) if isinstance(data, str) else bytes(data))
    raise RecordError(f"image.bytes should be bytes or base64, found {brief(data)}")


def embeds_images(path: Path) -> bool:
    with suppress(NeurosymError):
        first = itertools.islice(read_records(path, IMAGES), _LOOKED_AT)
        return any(embedded_image(each) for each in first if isinstance(each, dict))
    return False
