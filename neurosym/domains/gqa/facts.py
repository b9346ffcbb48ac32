"""What is usually so of things: the ontology, and the counts in ``programs/gqa/facts.txt``."""

import functools

from neurosym.domains.gqa.ontology import ontology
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


@functools.cache
def common_words() -> tuple[str, ...]:
    """The ontology's words, and the names that are often mentioned, as they are then spelt."""
    words = set(_FIXED_ANSWERS.split())
    for subject, predicate, target, count in (each.split("|") for each in word_facts()):
        if predicate == "is a" or (predicate == "is a form of" and int(count) >= _OFTEN):
            words.update((subject, target))
    return tuple(sorted(words))
