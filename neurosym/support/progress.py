"""Progress bars. They go to stderr, and users' text in them stays text."""

import logging
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar() -> "Progress":
    """A bar that leaves no trace. It shows only on a terminal, and if INFO messages are logged."""
    from rich import progress  # only now, since `check` shows none and should start quickly
    from rich.console import Console

    console = Console(stderr=True)
    shown = console.is_terminal and logging.getLogger("neurosym").isEnabledFor(logging.INFO)
    console.quiet = not shown  # older versions of rich end even a disabled bar with a blank line
    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not shown,
    )
