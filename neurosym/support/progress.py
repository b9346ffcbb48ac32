"""Progress bars. They go to stderr, and users' text in them stays text."""

import logging

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)


def progress_bar() -> Progress:
    """A bar that leaves no trace. It shows only on a terminal, and if INFO messages are logged."""
    console = Console(stderr=True)
    shown = console.is_terminal and logging.getLogger("neurosym").isEnabledFor(logging.INFO)
    console.quiet = not shown  # older versions of rich end even a disabled bar with a blank line
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not shown,
    )
