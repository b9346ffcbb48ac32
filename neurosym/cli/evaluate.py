from collections.abc import Sequence
from json import dumps
from pathlib import Path
from statistics import fmean

import neurosym as ns
from neurosym.cli.flags import Device, Plugins, parse
from neurosym.cli.inputs import Inputs
from neurosym.cli.output import counted, print_scores, report_errors


def evaluate(
    model: Path,
    /,
    *,
    inputs: Inputs,
    json: bool = False,
    batch_size: int = 64,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Score a model, overall and by question type. Several files also get their mean.

    Args:
        model: A run's folder, or a checkpoint.
        json: Print the scores as JSON.
        batch_size: Examples in a forward pass.
    """
    loaded = ns.load(model, device=device, registries=ns.Registries(plugin))
    scores = {}
    for sources in inputs.sources(loaded.domain):
        examples = loaded.read(sources.questions, scenes=sources.scenes, images=sources.images)
        predictions = counted(loaded.predict(examples, batch_size=batch_size))
        scores[str(sources.questions or sources.images)] = loaded.domain.score(predictions)

    mean = fmean(each.accuracy for each in scores.values())
    if json:
        files = {name: each.to_json() for name, each in scores.items()}
        print(dumps({"accuracy": mean, "files": files}, indent=2))
    else:
        for name, each in scores.items():
            print_scores(name, each)
        if len(scores) > 1:
            print(f"mean of {len(scores)} files: {mean:.2%}")
    return report_errors([error for each in scores.values() for error in each.errors])


def run(arguments: Sequence[str]) -> int:
    return parse("evaluate", evaluate, arguments)
