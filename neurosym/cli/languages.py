"""Telling a user who forgot ``--language`` which one their file is in."""

import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from neurosym.data.domain import Domain
from neurosym.data.formats.program_files import check_file
from neurosym.language.language import Language
from neurosym.model.registries import Registries, load_language
from neurosym.support.errors import NeurosymError

logger = logging.getLogger(__name__)
_SAMPLE = 20


def domain_of(language: Language, registries: Registries) -> Domain:
    return registries.domains[language.spec.domain]()


def program_errors(file: Path, language: Language, registries: Registries) -> Iterator[str | None]:
    return check_file(file, language, partial(domain_of, language, registries))


def suggesting_language(
    command: Callable[[], int], file: Path, tried: Language, registries: Registries
) -> int:
    """Run a command on the file, and add any advice if it fails."""
    try:
        code = command()
    except NeurosymError as error:
        if advice := _advice(file, tried, registries):
            error.cause += f"; {advice}"
        raise
    if code and (advice := _advice(file, tried, registries)):
        logger.info(advice)
    return code


def _advice(file: Path, tried: Language, registries: Registries) -> str:
    """Another language, if more of the file's first programs are valid in it."""

    def valid(language: Language) -> int:
        with suppress(NeurosymError):
            errors = itertools.islice(program_errors(file, language, registries), _SAMPLE)
            return sum(each is None for each in errors)
        return 0

    if (own := valid(tried)) == _SAMPLE:
        return ""
    counts = {
        name: valid(load_language(name, registries=registries)) for name in registries.languages
    }
    best = max(counts, key=counts.__getitem__)
    return f"its programs look like {best}'s, so try --language {best}" * (counts[best] > own)
