"""The package's log, on stderr."""

import logging
import sys


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = f"{record.levelname.lower()}: " if record.levelno > logging.INFO else ""
        # Looked up each time, since a progress bar replaces sys.stderr while it shows.
        print(level + record.getMessage(), file=sys.stderr, flush=True)


def log_to_stderr() -> None:
    logger = logging.getLogger("neurosym")
    logger.handlers, logger.propagate = [StderrHandler()], False
    logger.setLevel(logging.INFO)
