"""``encode``: the points of a drawing's lines, each tagged with its shape."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

from neurosym.engine.module import Call, ModuleSpec
from neurosym.support.bounds import require_positive, require_within
from neurosym.support.errors import NeurosymError


class Ink(NamedTuple):
    """A token for each point.

    Attributes:
        weights: ``(batch, point)``: 1 on a line, and 0 for padding.
        salience: ``(batch, point)``: how good a place it is to look next, from 0 to 1.
        places: ``(batch, point, 2)``.
        tags: ``(batch, point, any)``. Those of one shape's points are less than 1 apart.
    """

    weights: Tensor
    salience: Tensor
    places: Tensor
    tags: Tensor

    @classmethod
    def of(cls, tokens: Tensor) -> "Ink":
        return cls(tokens[..., 0], tokens[..., 1], tokens[..., 2:4], tokens[..., 4:])

    def tokens(self) -> Tensor:
        scalars = torch.stack([self.weights, self.salience], -1)
        return torch.cat([scalars.float(), self.places, self.tags.float()], -1)


def strongest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Of ``(batch, row, column)`` scores: the flat indices of the highest, and their places."""
    flat, columns = scores.flatten(1), scores.shape[2]
    indices = flat.topk(min(count, flat.shape[1]), sorted=False).indices
    return indices, torch.stack([indices % columns, indices // columns], -1).float()


class GivenInk(nn.Module):
    """Takes the shapes from the input ``"shapes"``, which numbers each pixel's from 1.

    Args:
        points: The most that an image's lines may have.
        grouping: With ``nearness``, a glimpse takes whatever is within a fixed ``window``.
    """

    def __init__(
        self,
        spec: ModuleSpec,
        *,
        points: int = 640,
        grouping: Literal["given", "nearness"] = "given",
        window: float = 24.0,
    ) -> None:
        super().__init__()
        require_positive(points=points)
        require_within("window", window, 1)
        self._points, self._window = points, window if grouping == "nearness" else None

    def forward(self, call: Call) -> Tensor:
        if not call.has_input("shapes"):
            raise NeurosymError(
                "it must be told the shapes; give --domain-settings view=components"
            )
        image, shapes = call.input("stimuli", item=call.numbers[:, 0]), call.input("shapes")
        indices, places = strongest(shapes, self._points)
        numbers = shapes.flatten(1).take_along_dim(indices, 1)
        weights = image.flatten(1).take_along_dim(indices, 1) * (numbers > 0)
        tags = places / self._window if self._window else 2.0 * numbers[..., None]
        return Ink(weights, 1 / (1 + numbers), places, tags).tokens()
