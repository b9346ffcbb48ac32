from pathlib import Path

from neurosym.cli.inputs import Inputs
from neurosym.cli.saving import save_predictions
from neurosym.support.errors import NeurosymError


def predict(model: Path, /, *, inputs: Inputs, out: Path) -> int:
    """Answer questions with a model.

    Args:
        model: A run's folder, a checkpoint, or a shipped model's name.
        out: Where to write the predictions.
    """
    loaded = inputs.load(model)
    sources, *others = inputs.sources(loaded.domain)
    if others:
        raise NeurosymError("predict takes one questions file")
    return save_predictions(inputs.predict(loaded, sources), out, sources)
