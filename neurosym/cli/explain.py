import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias, get_args

import attrs

import neurosym as ns
from neurosym.cli.flags import Device, Plugins
from neurosym.data.examples import Example, Invalid
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError, RecordError, plural
from neurosym.support.progress import progress_bar

logger = logging.getLogger(__name__)
Method: TypeAlias = Literal["saliency", "integrated-gradients", "smoothgrad"]

_MOST_ROWS = 64


def explain(
    model: Path,
    /,
    *,
    out: Path,
    images: Path | None = None,
    count: int = 4,
    methods: tuple[Method, ...] = get_args(Method),
    operations: tuple[str, ...] = (),
    seed: int = 0,
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Draw where a routine looks at each step, and which pixels decide its answer.

    Args:
        model: A run's folder, or a checkpoint.
        out: The picture to write: .png, .pdf or .svg.
        images: A folder of images. By default, test examples are generated.
        count: How many examples to draw, a row each.
        methods: How to attribute the answer to pixels. They need the explain extra.
        operations: Show the steps of these operations. By default, those that look at the image.
        seed: Decides the generated examples, and SmoothGrad's noise.
    """
    import torch  # only now, so that --help is quick

    from neurosym.explain.saliency import picture_format, save_picture
    from neurosym.model import attribution

    require_within("--count", count, 1, _MOST_ROWS + 1)
    require_within("--seed", seed, 0, 2**31)
    picture_format(out)
    if images is not None and out.resolve().is_relative_to(images.resolve()):
        raise NeurosymError("would be among the input images; choose another --out", at=out)
    loaded = ns.load(model, device=device, registries=ns.Registries(plugin))
    attribution.require_routine(loaded.preprocessor)
    examples = _examples(loaded, images, count, seed)
    torch.manual_seed(seed)
    with progress_bar() as bar:
        explanations = []
        for example in bar.track(examples, description="explaining"):
            batch = loaded.encode([example])
            found = attribution.explain(batch, methods=methods, operations=operations)
            explanations.append(attrs.evolve(found, answer=example.answer))
    save_picture(explanations, out)
    logger.info(f"drew {plural(len(explanations), 'example')} in {out}")
    return 0


def _examples(model: "ns.Model", images: Path | None, count: int, seed: int) -> Sequence[Example]:
    if images is None:
        return model.domain.generate(model.language, "test", seed, count)
    examples = []
    for example in itertools.islice(model.read(images=images), count):
        if isinstance(example, Invalid):
            raise RecordError(example.error)
        examples.append(example)
    return examples
