"""The errors that a user can cause, and so can fix. Anything else is a bug and is not caught."""

import difflib
import reprlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

_BRIEF, _FEW = 60, 10
_shallow = reprlib.Repr()  # does not recurse without limit
_shallow.maxstring = 60


class NeurosymError(Exception):
    """The root of this package's errors. Prints as ``outer place, inner place: cause``.

    Attributes:
        cause: What is wrong.
        places: Where, from the outermost place in, such as a file and then a record.
    """

    def __init__(self, cause: str, *, at: object = None) -> None:
        super().__init__(cause)
        self.cause: str = cause
        self.places: list[str] = [] if at is None else [str(at)]

    def __str__(self) -> str:
        cause = printable(self.cause, lines=not isinstance(self, RecordError))
        return f"{printable(', '.join(self.places))}: {cause}" if self.places else cause


class RecordError(NeurosymError):
    """One record cannot be used. The others in its file may still be."""


class ProgramError(RecordError):
    """A program is malformed or ill-typed.

    Attributes:
        span: If it came as text, where the part at fault starts and ends, in characters.
        excerpt: That part's line, with a marker under it.
    """

    span: tuple[int, int] | None = None
    excerpt: str = ""

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.excerpt}" if self.excerpt else super().__str__()


class ExecutionError(RecordError):
    """A well-typed program has no value on this scene."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped some work, after it had been saved."""

    def __init__(self, signal: int) -> None:
        super().__init__(signal)
        self.signal = signal


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put ``place`` in front of the places that an error raised in this block names."""
    try:
        yield
    except NeurosymError as error:
        error.places.insert(0, str(place))
        raise


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest ones, or else a short list."""
    names = sorted(known)
    if close := difflib.get_close_matches(name.casefold(), names, n=1):
        return f"; did you mean {close[0]}?"
    return f"; expected one of {', '.join(names)}" if 0 < len(names) <= 16 else ""


def brief(value: object) -> str:
    """A user's value, quoted and cut short enough for a message."""
    text = _shallow.repr(value)
    return text if len(text) <= _BRIEF else f"{text[: _BRIEF - 3]}..."


def printable(text: str, *, lines: bool = False) -> str:
    """With escapes for what a terminal would obey or cannot encode. It may keep its ``lines``."""
    if text.isprintable():
        return text
    kept = "\n" * lines
    return "".join(c if c.isprintable() or c in kept else ascii(c)[1:-1] for c in text)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def first_few(messages: Sequence[str]) -> str:
    return "\n".join([*messages[:_FEW], *["..."] * (len(messages) > _FEW)])
