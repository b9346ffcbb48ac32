"""Parquet, in which the Hugging Face Hub serves datasets."""

import json
from collections.abc import Iterator
from typing import BinaryIO

from neurosym.support.errors import NeurosymError
from neurosym.support.extras import import_extra

MAGIC = b"PAR1"
_ROWS = 64  # each may hold an image


def parquet_records(file: BinaryIO) -> Iterator[object]:
    try:
        parquet, arrow = (import_extra(each, "parquet") for each in ("pyarrow.parquet", "pyarrow"))
    except NeurosymError as error:
        raise NeurosymError(f"it is a Parquet file, and {error}") from None
    try:
        table = parquet.ParquetFile(file)
        described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        features = described.get("info", {}).get("features")
        # No reader needs a time, and some cannot be converted without pandas.
        columns = [
            each.name for each in table.schema_arrow if not arrow.types.is_temporal(each.type)
        ]
        for batch in table.iter_batches(_ROWS, columns=columns, use_threads=False):
            for row in batch.to_pylist():
                yield _with_class_names(row, features)
    except (arrow.ArrowException, OSError, ValueError) as error:
        raise NeurosymError(f"the Parquet data is cut short or damaged ({error})") from None


def _with_class_names(value: object, feature: object) -> object:
    """The `datasets` library stores a class as its number, and the names in the file's header."""
    match feature, value:
        case {"_type": "ClassLabel", "names": list(names)}, int(number):
            return names[number] if 0 <= number < len(names) else None
        case (({"_type": str(), "feature": inner} | [inner]), _):
            return _with_class_names(value, inner)
        case dict(), list(items):
            return [_with_class_names(each, feature) for each in items]
        case dict(fields), dict(record):
            return {key: _with_class_names(each, fields.get(key)) for key, each in record.items()}
    return value
