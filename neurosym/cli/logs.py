"""The package's log, on stderr."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from neurosym.support.errors import printable


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        # Looked up each time, since a progress bar replaces sys.stderr while it shows.
        print(level + printable(record.getMessage(), lines=True), file=sys.stderr, flush=True)


def is_main_process() -> bool:
    """Under ``torchrun``, it speaks for all."""
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def advising_on_interruption(advice: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if is_main_process():
            logging.getLogger(__name__).info(f"to go on, {advice}")
        raise


def log_to_stderr() -> None:
    logger = logging.getLogger("neurosym")
    logger.handlers, logger.propagate = [StderrHandler()], False
    logger.setLevel(logging.INFO)
    warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd tags, or of sizes that we refuse
