import itertools
import logging
from pathlib import Path

from neurosym.cli.inputs import Inputs
from neurosym.cli.output import counted
from neurosym.support.errors import NeurosymError
from neurosym.support.writing import require_vacant

logger = logging.getLogger(__name__)


def calibrate(model: Path, /, *, inputs: Inputs, out: Path) -> int:
    """Copy a model, with its confidence fitted to questions that it did not train on.

    Args:
        model: A run's folder, a checkpoint, or a shipped model's name.
        out: A new or empty folder for the checkpoint.
    """
    if inputs.parser:
        raise NeurosymError("a checkpoint is calibrated with its own parser; leave out --parser")
    require_vacant(out)
    loaded = inputs.load(model)
    files = (inputs.read(loaded, each) for each in inputs.sources(loaded.domain))
    examples = counted(itertools.chain.from_iterable(files))
    loaded.calibrate(examples, executor=inputs.executor, batch_size=inputs.batch_size)
    loaded.save(out)
    logger.info(f"wrote {out}")
    return 0
