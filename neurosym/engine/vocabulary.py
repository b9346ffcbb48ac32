"""The numbering of the operations, argument words and answers that a network knows."""

import functools
from collections.abc import Iterable, Sequence

import attrs

from neurosym.language.signatures import CLASS_READOUT, Schema, Type

NO_WORD = 0
UNKNOWN_WORD = 1


@attrs.frozen(kw_only=True)
class Vocabulary:
    """A position in one of these tuples is the row that a module's tables use for that entry.

    Attributes:
        operations: What `Call.operations` indexes.
        words: What `Call.arguments` indexes. The first two stand for "none" and "unknown".
        answers: The columns of a network's class logits.
    """

    operations: tuple[str, ...] = ()
    words: tuple[str, ...] = ("<none>", "<unknown>")
    answers: tuple[str, ...] = ()

    def extended(
        self, schema: Schema, *, words: Iterable[str] = (), answers: Iterable[str] = ()
    ) -> "Vocabulary":
        """Append what a language declares, and then the given entries. No entry moves."""
        signatures = schema.operations.values()
        arguments = [schema.types[name] for each in signatures for name in each.arguments]
        outputs = [schema.types[each.output] for each in signatures]
        classes = [output for output in outputs if output.readout == CLASS_READOUT]
        return Vocabulary(
            operations=_merged(self.operations, schema.operations),
            words=_merged(self.words, *(each.values for each in arguments), words),
            answers=_merged(self.answers, *(each.values for each in classes), answers),
        )

    def likeliest(self, logits: Sequence[float], result: Type) -> str:
        """The best answer that is a value of the type, so that no new type's can displace it."""
        return max(result.values or self.answers, key=lambda each: logits[self.answer_ids[each]])

    @functools.cached_property
    def operation_ids(self) -> dict[str, int]:
        return _numbered(self.operations)

    @functools.cached_property
    def word_ids(self) -> dict[str, int]:
        return _numbered(self.words)

    @functools.cached_property
    def answer_ids(self) -> dict[str, int]:
        return _numbered(self.answers)


def _merged(*groups: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entry for group in groups for entry in group))


def _numbered(entries: Iterable[str]) -> dict[str, int]:
    return {entry: index for index, entry in enumerate(entries)}
