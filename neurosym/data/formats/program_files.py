"""Parse and type-check every program of a file."""

from collections.abc import Callable, Iterator
from pathlib import Path

from neurosym.data.domain import Domain
from neurosym.data.examples import Invalid, Sources
from neurosym.data.formats.record_files import holds_records
from neurosym.language.language import Language
from neurosym.support.errors import NeurosymError, RecordError, located
from neurosym.support.reading import open_text


def check_file(
    path: Path, language: Language, domain: Callable[[], Domain]
) -> Iterator[str | None]:
    """For each program in a dataset or a text file: what is wrong with it, or None."""
    if holds_records(path):
        for example in domain().read(Sources(questions=path), language):
            yield example.error if isinstance(example, Invalid) else None
        return
    count = 0
    for count, (place, text) in enumerate(_program_texts(path), 1):  # noqa: B007
        try:
            with located(place):
                language.parse(text)
        except RecordError as error:
            yield str(error)
        else:
            yield None
    if not count:
        raise NeurosymError("the file holds no programs", at=path)


def _program_texts(path: Path) -> Iterator[tuple[str, str]]:
    with open_text(path) as file:
        if path.suffix.lower() == ".routine":
            yield str(path), file.read()
            return
        for number, line in enumerate(file, 1):
            if line.strip() and not line.lstrip().startswith("#"):
                yield f"{path}, line {number}", line.rstrip()
