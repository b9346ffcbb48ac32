"""Programs that are kept apart from their questions, so that they can be shared without them."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import attrs

from neurosym.data.examples import Example, Invalid
from neurosym.data.formats.json_files import RecordKind
from neurosym.data.formats.record_files import read_records
from neurosym.data.formats.records import as_list, as_record, lookup
from neurosym.language.language import Language
from neurosym.language.parsers import split_words
from neurosym.language.program import Program
from neurosym.support.errors import RecordError, brief, located


def text_id(question: str) -> str:
    """The same in any file, whatever its order, letter case and punctuation."""
    return hashlib.sha256(" ".join(split_words(question)).encode()).hexdigest()[:10]


def read_labels(path: Path, language: Language) -> dict[str, Program]:
    """From records such as ``{"questions": [text ids], "program": "count(scene())"}``."""
    programs: dict[str, Program] = {}
    for position, value in enumerate(read_records(path, RecordKind("labels", ("program",)))):
        with located(f"{path}, label {position}"):
            record = as_record(value)
            if not isinstance(text := lookup(record, "program"), str):
                raise RecordError(f"its program should be text, found {brief(text)}")
            ids = as_list(lookup(record, "questions"), "questions")
            programs |= dict.fromkeys(map(str, ids), language.parse(text))
    return programs


def labelled(
    examples: Iterable[Example | Invalid], labels: dict[str, Program]
) -> Iterator[Example | Invalid]:
    """Those that have only their text get their label, if there is one."""
    for each in examples:
        if isinstance(each, Example) and each.question and not each.program:
            yield attrs.evolve(each, program=labels.get(text_id(each.question)))
        else:
            yield each
