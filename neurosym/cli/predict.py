from collections.abc import Sequence
from pathlib import Path

import neurosym as ns
from neurosym.cli.flags import Device, Executor, Parser, Plugins, parse
from neurosym.cli.inputs import Inputs, load_with_parser
from neurosym.cli.saving import save_predictions
from neurosym.support.errors import NeurosymError


def predict(
    model: Path,
    /,
    *,
    inputs: Inputs,
    out: Path,
    executor: Executor = "neural",
    parser: Parser = None,
    batch_size: int = 64,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Answer questions with a model.

    Args:
        model: A run's folder, a checkpoint, or a shipped model's name.
        out: Where to write the predictions.
        batch_size: Examples in a forward pass.
    """
    registries = ns.Registries(plugin)
    loaded, own_parser = load_with_parser(
        model, parser, device, registries, needed=inputs.from_text
    )
    sources, *others = inputs.sources(loaded.domain)
    if others:
        raise NeurosymError("predict takes one questions file")
    examples = inputs.read(loaded, sources, executor)
    predictions = loaded.predict(
        examples, executor=executor, parser=own_parser, batch_size=batch_size
    )
    return save_predictions(predictions, out, sources)


def run(arguments: Sequence[str]) -> int:
    return parse("predict", predict, arguments)
