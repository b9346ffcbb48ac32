"""Draw labelled SVRT pictures."""

import numpy as np
from numpy.typing import NDArray

from neurosym.domains.svrt.canvas import Canvas, NoRoomError
from neurosym.domains.svrt.rules import RULES

TASKS: tuple[int, ...] = tuple(RULES)
SAME_DIFFERENT: tuple[int, ...] = (1, 5, 6, 7, 13, 16, 17, 19, 20, 21, 22)
SPATIAL: tuple[int, ...] = (2, 3, 4, 8, 9, 10, 11, 12, 14, 15, 18, 23)

SMALLEST_SCALE = 0.5  # below it, small shapes are blots that cannot be told apart
LARGEST_SCALE = 6.0  # here even the small shapes span the frame
PATIENCE = 50  # failed attempts before enlarged shapes give way
SHRINKAGE = 0.99  # on each failure after that


def draw(
    task: int, label: int, rng: np.random.Generator, *, scale: float = 1.0
) -> NDArray[np.bool_]:
    """The outlines of a picture with this label, as ``(shape, 128, 128)``, in random order.

    `scale` multiplies the sizes of the shapes, as far as they still fit the frame and the rule.
    """
    scale = min(scale, LARGEST_SCALE)
    failures = 0
    while True:
        canvas = Canvas(rng, scale)
        try:
            RULES[task](canvas, label == 1)
        except NoRoomError:
            failures += 1
            if failures > PATIENCE and scale > 1:
                scale = max(1.0, scale * SHRINKAGE)
        else:
            # Rules place shapes in an order that depends on the label.
            return rng.permutation([figure.outline for figure in canvas.figures])
