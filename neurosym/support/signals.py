"""Ctrl-C and SIGTERM, handled for the length of a block."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import attrs

STOPPING = signal.SIGINT, signal.SIGTERM


@attrs.define
class Request:
    """The number of the signal that has come, or 0."""

    number: int = 0


@contextmanager
def deferred_signals() -> Iterator[Request]:
    """Put off until a run has saved. A second Ctrl-C stops at once.

    A second SIGTERM does not, since SLURM and torchrun both send it.
    """
    request = Request()

    def note(number: int, _: object) -> None:
        if request.number == number == signal.SIGINT:
            raise KeyboardInterrupt
        request.number = number

    with handling_signals(STOPPING, note):
        yield request


@contextmanager
def handling_signals(
    numbers: Iterable[int], handler: Callable[[int, object], None]
) -> Iterator[None]:
    with ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            stack.callback(signal.signal, number, signal.signal(number, handler) or signal.SIG_DFL)
        yield
