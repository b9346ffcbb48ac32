"""The ``neurosym`` command: picks a subcommand, and turns errors into exit codes."""

import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager

from neurosym.cli.logs import log_to_stderr
from neurosym.cli.tuning import tune_process
from neurosym.support.errors import Interrupted, NeurosymError, suggestion
from neurosym.support.reading import keeping_pipes
from neurosym.support.release import this_release
from neurosym.support.signals import handling_signals

logger = logging.getLogger(__name__)
COMMANDS = {
    "demo": "answer questions about a rendered scene, and train a tiny MAREO",
    "ask": "answer one question about one image, and show every step",
    "check": "parse and type-check the programs in a file",
    "solve": "answer questions from scenes with the symbolic executor",
    "generate": "write a generated dataset",
    "features": "turn images, or TSV, HDF5 or NumPy files, into a feature store",
    "train": "train a model from a preset or a config file",
    "predict": "answer questions with a model",
    "evaluate": "score a model, overall and by question type",
    "calibrate": "fit a model's confidence to how often it is right",
    "parse": "turn questions into programs",
    "prompt": "print what a language model needs in order to write a language's programs",
    "explain": "draw where a routine model looks, and which pixels decide its answer",
    "reproduce": "run one of the papers' experiments",
    "bench": "time the engine against the reference executor",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 if some records could not run, or 2 if a file or a flag is unusable."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # as stderr has
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    log_to_stderr()
    try:
        if name in ("-h", "--help"):
            print(_usage())
        elif name == "--version":
            print(this_release())
        elif name in COMMANDS:
            tune_process()
            with keeping_pipes(), _unwinding_on_sigterm():
                return _run(name, rest)
        else:
            raise NeurosymError(f"{name!r} is not a command{suggestion(name, COMMANDS)}")
    except NeurosymError as error:
        logger.error(error)
        return 2
    except SystemExit as stop:  # tyro has printed the help, or what is wrong with a flag
        return 2 if stop.code else 0
    except Interrupted as stop:
        return 128 + stop.signal
    except KeyboardInterrupt:
        logger.info("interrupted")
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        logger.error(error)
        return 2
    return 0


def _run(name: str, arguments: Sequence[str]) -> int:
    """A command is the function of its name, unless its module has a ``run`` to read the flags."""
    from neurosym.cli.flags import call_with_flags

    module = importlib.import_module(f"neurosym.cli.{name}")
    if hasattr(module, "run"):
        return int(module.run(arguments))
    return call_with_flags(name, getattr(module, name), arguments)


def _unwinding_on_sigterm() -> AbstractContextManager[None]:
    """By default it ends the process at once, and leaves drafts behind."""

    def stop(number: int, _: object) -> None:
        raise Interrupted(number)

    return handling_signals([signal.SIGTERM], stop)


def _usage() -> str:
    commands = "\n".join(f"  {name:<11}{job}" for name, job in COMMANDS.items())
    return f"usage: neurosym COMMAND ...\n\n{commands}\n\nEach command has its own --help."
