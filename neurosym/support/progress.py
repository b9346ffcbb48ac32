"""Progress bars and log lines. They go to stderr, and users' text in them stays text."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

_silent = ContextVar("silent", default=False)


@contextmanager
def silenced() -> Iterator[None]:
    token = _silent.set(True)
    try:
        yield
    finally:
        _silent.reset(token)


def progress_bar() -> Progress:
    """A bar that shows only on a terminal, and leaves no trace."""
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=_silent.get() or not console.is_terminal,
    )


def log(message: object) -> None:
    if not _silent.get():
        print(message, file=sys.stderr, flush=True)
