"""A scene graph: named boxes with attributes, and the relations between them."""

from typing import NamedTuple

LEFT_OF, RIGHT_OF = "to the left of", "to the right of"
SCENE_KINDS = ("location", "weather")


class SceneObject(NamedTuple):
    """``box`` is x, y, width and height in pixels. Each relation has its object's index."""

    id: str
    name: str
    attributes: tuple[str, ...]
    box: tuple[float, ...] | None
    relations: tuple[tuple[str, int], ...]


class SceneGraph(NamedTuple):
    """``size`` is the image's width and height."""

    objects: tuple[SceneObject, ...]
    size: tuple[float, ...] | None
    location: str | None = None
    weather: str | None = None

    def extent(self, index: int) -> tuple[float, float, float, float] | None:
        """An object's centre and size, as fractions of the image, if the graph has them."""
        if (box := self.objects[index].box) is None or self.size is None:
            return None
        (x, y, w, h), (width, height) = box, self.size
        return (x + w / 2) / width, (y + h / 2) / height, w / width, h / height
