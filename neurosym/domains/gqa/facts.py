"""What is usually so of things: the ontology, and the counts in ``programs/gqa/facts.txt``."""

import functools
from collections.abc import Iterator

from neurosym.domains.gqa.ontology import ontology
from neurosym.language.english import singular
from neurosym.support.reading import read_text
from neurosym.support.resources import data_folder

_OFTEN = 6
_FIXED_ANSWERS = "left right top bottom front behind color material shape"


@functools.cache
def word_facts() -> tuple[str, ...]:
    lines = read_text(data_folder("programs") / "gqa" / "facts.txt").splitlines()
    groups = [*ontology().kinds.items(), *ontology().categories.items()]
    return (
        *(line for line in lines if not line.startswith("#")),
        *(
            f"{each}|is a|{group}|1"
            for group, members in groups
            for each in sorted(members - {group})
        ),
    )


def counted_facts() -> Iterator[tuple[str, str, str, int]]:
    """Each one's subject, predicate, object and count."""
    for subject, predicate, target, count in (each.split("|") for each in word_facts()):
        yield subject, predicate, target, int(count)


@functools.cache
def common_names() -> frozenset[str]:
    """The names that are often mentioned, as they are then spelt."""
    return frozenset(
        name
        for name, predicate, _, count in counted_facts()
        if predicate == "is a form of" and count >= _OFTEN
    )


@functools.cache
def common_words() -> tuple[str, ...]:
    """Those names, their singulars, and the ontology's words."""
    words = {*_FIXED_ANSWERS.split(), *common_names(), *map(singular, common_names())}
    for subject, predicate, target, _ in counted_facts():
        words.update((subject, target) if predicate == "is a" else ())
    return tuple(sorted(words))
