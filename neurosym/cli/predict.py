from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import neurosym as ns
from neurosym.cli.flags import Device, Plugins, parse
from neurosym.cli.inputs import Inputs
from neurosym.cli.output import save_predictions
from neurosym.data.examples import Sources
from neurosym.pipeline.symbolic import solve
from neurosym.support.errors import NeurosymError


def predict(
    model: Path,
    /,
    *,
    inputs: Inputs,
    out: Path,
    executor: Literal["neural", "symbolic"] = "neural",
    batch_size: int = 64,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Answer questions with a model.

    Args:
        model: A run's folder, or a checkpoint.
        out: Where to write the predictions.
        executor: Run the programs on the network, or on the scenes.
        batch_size: Examples in a forward pass.
    """
    loaded = ns.load(model, device=device, registries=ns.Registries(plugin))
    sources, *others = inputs.sources(loaded.domain)
    if others:
        raise NeurosymError("predict takes one questions file")
    if executor == "neural":
        examples = loaded.read(sources.questions, scenes=sources.scenes, images=sources.images)
        return save_predictions(loaded.predict(examples, batch_size=batch_size), out, sources)
    if sources.scenes is None:
        raise NeurosymError("the symbolic executor reads scenes; give their file with --scenes")
    sources = Sources(questions=sources.questions, scenes=sources.scenes)
    examples = loaded.domain.read(sources, loaded.language)
    return save_predictions(solve(examples, loaded.language, loaded.domain), out, sources)


def run(arguments: Sequence[str]) -> int:
    return parse("predict", predict, arguments)
