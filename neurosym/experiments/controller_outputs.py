"""Figure S4 of Vaishnav and Serre (2022): a t-SNE of the controller's last ``out``, by task.

Each task has a network of its own, and any two networks' outputs lie apart. So a second panel,
which the paper lacks, shows every network on the first task's images.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from numpy.typing import NDArray

from neurosym.model.model import Model
from neurosym.support.errors import NeurosymError
from neurosym.support.extras import import_extra
from neurosym.support.writing import replacing_file

_IMAGES, _COMPONENTS = 200, 20


def draw_controller_outputs(models: Mapping[str, Model], path: Path) -> None:
    first = next(iter(models.values()))
    panels = {
        "each network on its own task": [_outputs(each, each) for each in models.values()],
        f"each network on task {next(iter(models))}": [
            _outputs(each, first) for each in models.values()
        ],
    }
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    for axes, (title, outputs) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for index, (task, points) in enumerate(zip(models, _embedded(outputs), strict=True)):
            axes.scatter(*points.T, s=4, color=f"C{index}")
            # A task's two classes may lie far apart, with another task's between them.
            middle = points[np.linalg.norm(points - points.mean(0), axis=1).argmin()]
            axes.text(*middle, task, ha="center", parse_math=False)
        axes.set(title=title, xticks=[], yticks=[])
    with replacing_file(path) as file:
        figure.savefig(file.buffer, format="png", dpi=100)


@torch.no_grad()
def _outputs(model: Model, shown: Model) -> NDArray[np.float32]:
    """``(image, width)``, on new images of the task of ``shown``."""
    batch = model.batch(shown.domain.generate(shown.language, "test", 0, _IMAGES))
    traces = model.network.trace(batch.encoded(model.encoder), batch.programs)
    outs = [
        [each.output.out for each in trace.steps if hasattr(each.output, "out")] for trace in traces
    ]
    if not outs[0]:
        raise NeurosymError("the routine has no controller, and so no out to draw")
    return torch.stack([each[-1] for each in outs]).float().cpu().numpy()


def _embedded(outputs: list[NDArray[np.float32]]) -> NDArray[np.float32]:
    """``(task, image, 2)``."""
    decomposition, manifold = (
        import_extra(f"sklearn.{each}", "explain") for each in ("decomposition", "manifold")
    )
    every = np.concatenate(outputs)
    leading = decomposition.PCA(min(_COMPONENTS, *every.shape), random_state=0).fit_transform(every)
    return np.reshape(manifold.TSNE(random_state=0).fit_transform(leading), (len(outputs), -1, 2))
