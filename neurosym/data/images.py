"""Images in any common format, mode and size."""

import functools
import warnings
from collections.abc import Collection, Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from neurosym.support.errors import NeurosymError, RecordError

MAX_PIXELS = 50_000_000
IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}


class Drawable(Hashable, Protocol):
    """An image that is in no file. It must always draw the same."""

    def draw(self) -> Image.Image: ...


ImageSource: TypeAlias = Path | Drawable


@attrs.frozen(eq=False)
class InMemory:
    image: Image.Image

    def draw(self) -> Image.Image:
        return self.image


def list_images(folder: Path) -> list[Path]:
    """The image files in and below a folder, in order, without hidden ones."""
    if not folder.is_dir():
        raise NeurosymError("expected a folder of images, but there is no such folder", at=folder)
    if not (found := list_files(folder, IMAGE_SUFFIXES)):
        raise NeurosymError("the folder holds no images", at=folder)
    return found


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [
        path
        for path in sorted([*folder.glob("*"), *folder.glob("*/**/*")])  # follows linked classes
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def load_image(source: ImageSource, size: tuple[int, int]) -> NDArray[np.uint8]:
    """``(row, column, 3)`` read-only bytes, upright and on white, resized to (width, height).

    Datasets ask several questions of each image, so a recent one comes back as the same array.
    """
    stat = source.stat() if isinstance(source, Path) and source.exists() else None
    return _resized(source, size, version=stat and (stat.st_mtime_ns, stat.st_size))


@functools.lru_cache(maxsize=256)
def _resized(source: ImageSource, size: tuple[int, int], version: object) -> NDArray[np.uint8]:
    return np.asarray(open_rgb(source).resize(size, Image.Resampling.BILINEAR))


def open_rgb(source: ImageSource) -> Image.Image:
    image = open_image(source)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def open_image(source: ImageSource) -> Image.Image:
    """Decoded and upright, with at most 8 bits a channel."""
    path = source if isinstance(source, Path) else "the image"
    try:
        with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            file = (
                stack.enter_context(Image.open(source))
                if isinstance(source, Path)
                else source.draw()
            )
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise RecordError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except FileNotFoundError:
        raise RecordError(f"there is no image file {path}") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
        raise RecordError(f"{path} is not a readable image ({error})") from None
    if image.mode == "F" or image.mode.startswith("I"):  # a plain conversion would clip these
        values = np.nan_to_num(np.asarray(image, np.float64))
        white = next((top for top in (1, 255, 65535) if values.max() <= top), values.max())
        return Image.fromarray(np.rint(255 * values.clip(0) / white).astype(np.uint8))
    return image
