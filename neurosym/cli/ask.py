import logging
from pathlib import Path

import neurosym as ns
from neurosym.cli.flags import Device, Executor, Parser, Plugins, Precision
from neurosym.cli.inputs import load_with_parser
from neurosym.cli.output import print_answer
from neurosym.cli.saving import require_replaceable

logger = logging.getLogger(__name__)
_MOST_LISTED = 20


def ask(
    image: Path,
    text: str | None = None,
    /,
    *,
    model: Path = Path("clevr"),
    scene: Path | None = None,
    report: Path | None = None,
    executor: Executor = "neural",
    parser: Parser = None,
    precision: Precision = "float32",
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Answer one question about one image. The last line is the answer.

    Args:
        image: The image.
        text: A question or a program. A model with a routine takes none.
        model: A run's folder, a checkpoint, or a shipped model's name.
        scene: A file with the image's true scene, to compare each step with.
        report: An HTML file in which to show every step.
    """
    if report:
        require_replaceable(report, image, scene)
    loaded = load_with_parser(model, parser, device, ns.Registries(plugin))
    loaded.precision = precision
    answer = loaded.ask(image, text, scene=scene, executor=executor)
    if report:
        answer.save_report(report)
        logger.info(f"wrote {report}")
    if 0 < len(answer.objects) <= _MOST_LISTED:
        logger.info("objects: " + ", ".join(f"{n} ({i})" for i, n in enumerate(answer.objects)))
    print_answer(answer, steps=loaded.routine is None)
    return 0
