from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from json import dumps
from pathlib import Path
from statistics import fmean

import neurosym as ns
from neurosym.cli.flags import Device, Executor, Parser, Plugins, parse
from neurosym.cli.inputs import Inputs, load_with_parser
from neurosym.cli.output import counted, print_scores, report_errors
from neurosym.data.examples import Example, Invalid
from neurosym.support.errors import brief, plural
from neurosym.support.progress import log


def evaluate(
    model: Path,
    /,
    *,
    inputs: Inputs,
    json: bool = False,
    executor: Executor = "neural",
    parser: Parser = None,
    batch_size: int = 64,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Score a model, overall and by question type. Several files also get their mean.

    Args:
        model: A run's folder, a checkpoint, or a shipped model's name.
        json: Print the scores as JSON.
        batch_size: Examples in a forward pass.
    """
    registries = ns.Registries(plugin)
    loaded, own_parser = load_with_parser(
        model, parser, device, registries, needed=inputs.from_text
    )
    scores = {}
    for sources in inputs.sources(loaded.domain):
        examples = inputs.read(loaded, sources, executor)
        if executor == "neural":
            examples = _warning_of_strangers(examples, loaded)
        predictions = counted(
            loaded.predict(examples, executor=executor, parser=own_parser, batch_size=batch_size)
        )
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


def _warning_of_strangers(
    examples: Iterable[Example | Invalid], model: "ns.Model"
) -> Iterator[Example | Invalid]:
    """An answer that the model cannot give counts as wrong, but is more likely a mislabelling."""
    known, strangers = model.network.vocabulary.answers, Counter[str]()
    for example in examples:
        if isinstance(example, Example) and example.answer and example.answer not in known:
            strangers[example.answer] += 1
        yield example
    if strangers:
        count = plural(strangers.total(), "example")
        log(
            f"warning: the model cannot give the answers of {count}, "
            f"such as {brief(list(strangers))}; it knows {brief(list(known))}"
        )


def run(arguments: Sequence[str]) -> int:
    return parse("evaluate", evaluate, arguments)
