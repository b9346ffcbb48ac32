"""Files with a record for each image, which holds that image's questions."""

from collections.abc import Iterable, Iterator

from neurosym.data.formats.records import Record, Unreadable, as_list, as_record
from neurosym.support.errors import RecordError

_GROUPS = "questions", "question_answer", "qas"  # and TensorFlow Datasets', and Visual Genome's
_OF_A_QUESTION = (
    *("question", "answer", "program", "question_index", "questionId", "question_id"),
    *("image_index", "image_filename", "imageId"),
)


def ungrouped(values: Iterable[object]) -> Iterator[object]:
    """Each question as a record of its own, with its group's fields. Others pass as they are."""
    for value in values:
        try:
            yield from _questions(value) if isinstance(value, dict) else [value]
        except RecordError as error:
            yield Unreadable(error.cause)


def _questions(record: Record) -> list[Record]:
    if isinstance(record.get("question"), list):
        lists = (key for key in _OF_A_QUESTION if isinstance(record.get(key), list))
        group: object = {key: record[key] for key in lists}
    elif (group := next(filter(None, map(record.get, _GROUPS)), None)) is None:
        return [] if any(record.get(key) == [] for key in _GROUPS) else [record]
    shared = {key: each for key, each in record.items() if key not in _GROUPS}
    return [{**shared, **as_record(each)} for each in as_list(group, "its questions")]
