"""Question files, for any language: records with a program, an answer and an image's name."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from neurosym.data.answers import given_answer
from neurosym.data.examples import Example, Invalid, Sources
from neurosym.data.formats.grouped_questions import ungrouped
from neurosym.data.formats.json_files import RecordKind
from neurosym.data.formats.record_files import read_records
from neurosym.data.formats.records import Record, as_record, lookup
from neurosym.data.formats.steps import write_steps
from neurosym.data.joins import ImageKey
from neurosym.data.visuals import Visuals
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.conversion import fold, to_int
from neurosym.support.errors import RecordError, located
from neurosym.support.writing import write_records

_QUESTIONS = RecordKind(
    "questions",
    (
        "program",
        "question",
        "question_index",
        "image_index",
        "image_filename",
        "file_name",
        "image",
    ),
)


def read_questions(
    path: Path,
    sources: Sources,
    language: Language,
    visuals: Visuals,
    read_program: Callable[[Record, Language], Program],
    category_of: Callable[[Program], str],
) -> Iterator[Example | Invalid]:
    for position, value in enumerate(question_records(path)):
        identifier = _identifier(value, position)
        place, category = f"{path}, question {identifier}", "invalid"
        try:
            with located(place):
                record = as_record(value)
                question, program = lookup(record, "question"), None
                if sources.wants_program(given=bool(lookup(record, "program")), text=question):
                    program = read_program(record, language)
                    category = category_of(program)
                result = language.schema.types[program.result_type] if program else None
                example = Example(
                    id=identifier,
                    place=place,
                    question=question if isinstance(question, str) else None,
                    program=program,
                    answer=given_answer(lookup(record, "answer"), result),
                    category=category if program else "",
                )
                if visuals:
                    example = visuals.join(example, ImageKey.of(record), record)
        except RecordError as error:
            yield Invalid(id=identifier, error=str(error), category=category)
        else:
            yield example


def write_programs(path: Path, out: Path, results: Iterable[Example | Invalid]) -> None:
    def changed(value: object, result: Example | Invalid) -> object:
        fields = value.items() if isinstance(value, dict) else ()
        record = {key: each for key, each in fields if fold(key) not in ("program", "error")}
        if isinstance(result, Invalid):
            return record | {"program": None, "error": result.error}
        return record | {"program": result.program and write_steps(result.program)}

    records = map(changed, question_records(path), results)
    write_records(out, records, key="questions", info={"programs": "predicted", "from": path.name})


def question_records(path: Path) -> Iterator[object]:
    return ungrouped(read_records(path, _QUESTIONS))


def _identifier(record: object, position: int) -> str:
    index = lookup(record, "question_index") if isinstance(record, dict) else None
    try:
        return str(position if index is None else to_int(index))
    except ValueError:
        return str(index).strip() or str(position)
