"""Question files in five layouts: GQA's own, MMN's two, LXMERT's and logical forms."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from neurosym.data.answers import spell
from neurosym.data.examples import Example, Invalid, Sources
from neurosym.data.formats.grouped_questions import ungrouped
from neurosym.data.formats.json_files import RecordKind
from neurosym.data.formats.record_files import read_records
from neurosym.data.formats.records import (
    Record,
    Unreadable,
    as_id,
    as_list,
    as_record,
    lookup,
    unprinted,
)
from neurosym.data.formats.steps import read_any_form
from neurosym.data.joins import ImageKey
from neurosym.data.visuals import Visuals
from neurosym.domains.gqa.logic import read_logic
from neurosym.domains.gqa.metrics import UNBALANCED, GqaExample, category_of
from neurosym.domains.gqa.mmn import read_slots, repaired
from neurosym.domains.gqa.official import read_semantic
from neurosym.domains.gqa.terms import assemble
from neurosym.domains.gqa.text import read_calls
from neurosym.domains.gqa.words import tidy
from neurosym.language.language import Language
from neurosym.language.program import Program
from neurosym.support.conversion import convert, fold, to_float
from neurosym.support.errors import NeurosymError, RecordError, brief, located
from neurosym.support.writing import write_table

_MARKS = ("semantic", "semanticstr", "question", "imageid", "sent", "img_id", "program")
_IDS = "questionId", "questionid", "question_id", "qa_id", "id"
_PROGRAM_KEYS = ("semantic", "semanticStr", "semanticstr", "program")
_PROGRAMS_ROW = ("imageId", "question", "calls", "questionId", "answer")
_INPUTS_ROW = ("imageId", "question", "returns", "slots", "layers", "questionId", "answer")


def read_questions(
    path: Path, sources: Sources, language: Language, visuals: Visuals
) -> Iterator[Example | Invalid]:
    partners = functools.cache(functools.partial(_partner_rows, path))
    for position, value in enumerate(_values(path)):
        identifier, category = (isinstance(value, Unreadable) and value.id) or str(position), ""
        try:
            record = _named(value)
            identifier = _identifier(record) or identifier
            category = _category(record, None)
            if not _has_program(record):
                record = {**partners().get((identifier, _image_id(record)), {}), **record}
            question, program = _text(record, "question", "sent"), None
            if sources.wants_program(given=_has_program(record), text=question):
                program = read_program(record, language)
                category = _category(record, program)
            answers = language.schema.types[program.result_type].values if program else ()
            image = _image_id(record)
            if image is None and visuals and lookup(record, "image") is None:
                raise RecordError("it has no imageId")
            example: Example = GqaExample(
                id=identifier,
                place=f"{path}, question {identifier}",
                question=question,
                program=program,
                answer=_answer(record, answers),
                category=category,
                subject=image or identifier,
                group=_group(record),
                entailed=_entailed(record, identifier),
            )
            if visuals:
                key = ImageKey(image, None) if image else ImageKey.of(record)
                example = visuals.join(example, key, record)
        except RecordError as error:
            error.places.insert(0, f"{path}, question {identifier}")
            yield Invalid(id=identifier, error=str(error), category=category or "invalid")
        else:
            yield example


def write_programs(path: Path, out: Path, results: Iterable[Example | Invalid]) -> None:
    """In GQA's own layout, with each program as text."""
    spelt = ("calls", "returns", "slots", "layers", "logic")
    old = {fold(key) for key in (*_PROGRAM_KEYS, *spelt, "error")}

    def changed(value: object, result: Example | Invalid) -> tuple[str, object]:
        kept: dict[str, object] = {}
        with suppress(RecordError):  # which is then the result's error
            kept = {key: each for key, each in _named(value).items() if fold(key) not in old}
        if isinstance(result, Invalid):
            return result.id, kept | {"error": result.error}
        return result.id, kept | {"program": str(result.program)}

    write_table(out, map(changed, _values(path), results))


def read_program(record: Record, language: Language) -> Program:
    question = _text(record, "question", "sent") or ""
    given = _official_program(record)
    if given is not None and (given is record.get("program") or isinstance(unprinted(given), str)):
        return read_any_form(given, language)
    if given is not None:
        terms = read_semantic(as_list(given, "semantic"))
    elif "slots" in record:
        terms = repaired(read_slots(record["slots"], record.get("layers")), question)
    elif "calls" in record:
        steps = as_list(record["calls"], "the steps")
        terms = repaired(read_calls(steps, language.spec.grammar), question)
    elif "logic" in record:
        terms = read_logic(_text(record, "logic") or "", question, language.schema)
    elif lookup(record, "sent") is not None:
        raise RecordError("it has no program, here or in a *_inputs.json file beside this one")
    else:
        raise RecordError("it has no program")
    builder = language.builder()
    assemble(terms, builder)
    return builder.build()


def _values(path: Path) -> Iterator[object]:
    return ungrouped(read_records(path, RecordKind("questions", _MARKS, _IDS)))


def _named(value: object) -> Record:
    """A record as it is, or one of MMN's rows with names for its columns."""
    if not isinstance(value, list):
        return as_record(value)
    has_layers = len(value) > 4 and isinstance(value[3], list)
    columns = _INPUTS_ROW if has_layers else _PROGRAMS_ROW
    if len(value) < len(columns) - 1:  # a row of a test split may end before its answer
        expected = "image id, question, steps, question id and answer"
        raise RecordError(f"expected a row of {expected}, found {brief(value)}")
    return dict(zip(columns, value, strict=False))


def _partner_rows(path: Path) -> Mapping[tuple[str | None, str | None], Record]:
    """LXMERT's ``X_base.json`` has text alone; the programs are in one of MMN's files beside it."""
    for form in ("inputs", "programs"):
        name, found = re.subn(r"_base(?=\.json)", f"_{form}", path.name)
        if found and (partner := path.with_name(name)).is_file():
            rows = {}
            for value in _values(partner):
                try:
                    row = _named(value)
                    rows[_identifier(row), _image_id(row)] = {
                        column: row[column]
                        for column in ("calls", "slots", "layers")
                        if column in row
                    }
                except RecordError:
                    continue  # its question is then reported as having no program
            return rows
    return {}


def _official_program(record: Record) -> object:
    return next((value for key in _PROGRAM_KEYS if (value := lookup(record, key))), None)


def _has_program(record: Record) -> bool:
    spelt = any(key in record for key in ("slots", "calls", "logic"))
    return spelt or _official_program(record) is not None


def _text(record: Record, *names: str) -> str | None:
    value = lookup(record, *names)
    if isinstance(value, list | dict):
        raise RecordError(f"{names[0]} should be text, found {brief(value)}")
    return None if value is None else as_id(value) or None


def _table(record: Record, name: str) -> Record:
    with located(name):
        return as_record(lookup(record, name) or {})


def _identifier(record: Record) -> str | None:
    return _text(record, *_IDS)


def _image_id(record: Record) -> str | None:
    return _text(record, "imageId", "imageid", "img_id", "image_id")


def _answer(record: Record, known: tuple[str, ...]) -> str | None:
    answer = lookup(record, "answer")
    if answer is None and (scores := _table(record, "label")):
        try:
            answer = max(scores, key=lambda label: to_float(scores[label]))
        except ValueError as error:
            raise RecordError(f"label: {error}") from None
    return None if answer is None else tidy(spell(answer, known)) or None


def _group(record: Record) -> str | None:
    """The official metric counts an empty name as a group like any other."""
    group = lookup(_table(record, "groups"), "global")
    return None if group is None else str(group).strip()


def _entailed(record: Record, identifier: str) -> tuple[str, ...]:
    others = as_list(lookup(record, "entailed") or [], "entailed")
    return tuple(other for each in others if (other := str(each).strip()) != identifier)


def _category(record: Record, program: Program | None) -> str:
    if (balanced := lookup(record, "isBalanced", "isbalanced")) is not None:
        try:
            if not convert(balanced, bool):
                return UNBALANCED
        except NeurosymError as error:
            raise RecordError(f"isBalanced: {error.cause}") from None
    types = _table(record, "types")
    return category_of(program, _text(types, "structural"), _text(types, "semantic"))
