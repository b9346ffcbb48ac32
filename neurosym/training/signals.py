"""Ctrl-C and SIGTERM, put off until a run has saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import attrs

STOPPING = signal.SIGINT, signal.SIGTERM


@attrs.define
class Request:
    """The number of the signal that has come, or 0."""

    number: int = 0


@contextmanager
def deferred_signals() -> Iterator[Request]:
    """A second Ctrl-C stops at once. A second SIGTERM does not: SLURM and torchrun both send it."""
    request = Request()

    def note(number: int, _: object) -> None:
        if request.number == number == signal.SIGINT:
            raise KeyboardInterrupt
        request.number = number

    with ExitStack() as stack:
        for number in STOPPING if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, note) or signal.SIG_DFL)
        yield request
