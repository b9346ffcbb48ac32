"""Question files, for any language: records with a program, an answer and an image's name."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from neurosym.data.answers import spell
from neurosym.data.examples import Example, Invalid
from neurosym.data.joins import ImageIndex, ImageKey, SceneIndex
from neurosym.data.records import as_record, lookup, read_records
from neurosym.language.language import Language
from neurosym.support.conversion import to_int
from neurosym.support.errors import RecordError, located

if TYPE_CHECKING:
    from neurosym.data.domain import Domain

_MARKS = ("program", "question", "question_index", "image_index", "image_filename")


def read_questions(
    path: Path,
    language: Language,
    domain: "Domain",
    scenes: SceneIndex | None = None,
    images: ImageIndex | None = None,
) -> Iterator[Example | Invalid]:
    for position, value in enumerate(read_records(path, "questions", marks=_MARKS)):
        identifier = _identifier(value, position)
        place, category = f"{path}, question {identifier}", "invalid"
        try:
            with located(place):
                record = as_record(value)
                program = domain.read_program(record, language)
                category = domain.category(program)
                key = ImageKey.of(record) if scenes or images else ImageKey(None, None)
                answer = lookup(record, "answer")
                answers = language.schema.types[program.result_type].values
                example = Example(
                    id=identifier,
                    place=place,
                    program=program,
                    answer=None if answer is None else spell(answer, answers) or None,
                    category=category,
                    subject=str(key),
                    scene=scenes.find(key) if scenes else None,
                    image=images.find(key) if images else None,
                )
        except RecordError as error:
            yield Invalid(id=identifier, error=str(error), category=category)
        else:
            yield example


def _identifier(record: object, position: int) -> str:
    index = lookup(record, "question_index") if isinstance(record, dict) else None
    try:
        return str(position if index is None else to_int(index))
    except ValueError:
        return str(index).strip() or str(position)
