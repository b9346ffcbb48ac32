from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import neurosym as ns
from neurosym.cli.flags import Device, parse
from neurosym.cli.output import print_scores
from neurosym.domains.clevr.scene import Scene
from neurosym.support.progress import log

_SHOWN = ("count", "query_attribute", "compare_attribute")


def demo(
    *, out: Path | None = None, steps: int | None = None, seed: int = 0, device: Device = None
) -> int:
    """Train a small Transformer Module Network on generated CLEVR questions, and show it at work.

    Args:
        out: A new folder in which to keep the run. By default it is thrown away.
        steps: Train for longer or shorter than the clevr-demo preset does.
        seed: Decides the weights and the data.
    """
    changes = {"seed": seed} | ({} if steps is None else {"steps": steps})
    config = ns.load_config("clevr-demo").updated(changes)
    log("A network with one small Transformer for each operation learns CLEVR's questions.")
    with TemporaryDirectory() as scratch:
        model = ns.train(config, out or scratch, device=device)

    examples = model.domain.generate(model.language, "test", seed, 1000)
    print_scores("Accuracy on new generated scenes", model.evaluate(examples))
    for category in _SHOWN:
        _show(model, next(each for each in examples if _is_showable(each, category)))
    print("\nNext, the same at full length:  neurosym train clevr-objects --out runs/objects")
    return 0


def _is_showable(example: "ns.Example", category: str) -> bool:
    return example.category == category and 6 <= len(example.program or ()) <= 10


def _show(model: "ns.Model", example: "ns.Example") -> None:
    from neurosym.pipeline.walkthrough import walk_through

    assert isinstance(example.scene, Scene)
    print("\nScene")
    for index, each in enumerate(example.scene.objects):
        print(f"  {index}: {' '.join(each.attributes)}")
    print(f"{'Program':<38}{'network':<32}executor")
    for index, row in enumerate(walk_through(model, example)):
        mark = "" if row.network == row.executor else "  <- differs"
        print(f"  {f's{index} = {row.step}':<36}{row.network:<32}{row.executor}{mark}")


def run(arguments: Sequence[str]) -> int:
    return parse("demo", demo, arguments)
