"""Images in any common format, mode and size."""

import hashlib
import io
import threading
from collections.abc import Collection, Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol, TypeAlias

import attrs
import cachetools
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from neurosym.support.errors import NeurosymError, RecordError
from neurosym.support.reading import visible_paths

MAX_PIXELS = 50_000_000
IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
_TOO_LARGE = f"is over the limit of {MAX_PIXELS // 10**6} megapixels"
_CACHED_BYTES = 50 * 10**6


class Drawable(Hashable, Protocol):
    """An image that is in no file. It must always draw the same."""

    def draw(self) -> Image.Image: ...


ImageSource: TypeAlias = Path | Drawable


@attrs.frozen(eq=False)
class InMemory:
    image: Image.Image

    def draw(self) -> Image.Image:
        return self.image


@attrs.frozen(repr=False)
class Embedded:
    """The bytes of an image file."""

    data: bytes

    def draw(self) -> Image.Image:
        return Image.open(io.BytesIO(self.data))

    def __repr__(self) -> str:
        return f"embedded image {hashlib.sha256(self.data).hexdigest()[:16]}"


def list_images(folder: Path) -> list[Path]:
    """The image files in and below a folder, in order, without hidden ones."""
    if not folder.is_dir():
        raise NeurosymError("expected a folder of images, but there is no such folder", at=folder)
    if not (found := list_files(folder, IMAGE_SUFFIXES)):
        raise NeurosymError("the folder holds no images", at=folder)
    return found


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in visible_paths(folder) if path.suffix.lower() in suffixes]


def identity(source: ImageSource) -> Hashable:
    """A key for caches, which changes with the image and does not hold it."""
    if isinstance(source, Path) and source.is_file():
        return source.absolute(), (status := source.stat()).st_mtime_ns, status.st_size
    if isinstance(source, InMemory):
        image = open_rgb(source)
        return image.size, hashlib.sha256(image.tobytes()).digest()
    return repr(source) if isinstance(source, Embedded) else source


@cachetools.cached(
    cachetools.LRUCache(_CACHED_BYTES, getsizeof=lambda pixels: pixels.nbytes),
    key=lambda source, size: (identity(source), size),
    lock=threading.Lock(),
)
def load_image(source: ImageSource, size: tuple[int, int]) -> NDArray[np.uint8]:
    """``(row, column, 3)`` read-only bytes, upright and on white, resized to (width, height).

    Datasets ask several questions of each image, so a recent one comes back as the same array.
    """
    return np.asarray(open_rgb(source).resize(size, Image.Resampling.BILINEAR))


def require_pixels(name: object, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise RecordError(f"{name} {_TOO_LARGE}")
    if min(width, height) < 1:
        raise RecordError(f"{name} is empty: it is {width} x {height} pixels")


def open_rgb(source: ImageSource) -> Image.Image:
    image = open_image(source)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def open_image(source: ImageSource) -> Image.Image:
    """Decoded and upright, with at most 8 bits a channel."""
    path = source if isinstance(source, Path) else "the image"
    try:
        with ExitStack() as stack:
            file = (
                stack.enter_context(Image.open(source))
                if isinstance(source, Path)
                else source.draw()
            )
            require_pixels(path, *file.size)
            image = ImageOps.exif_transpose(file)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise RecordError(f"{path} {_TOO_LARGE}") from None
    except FileNotFoundError:
        raise RecordError(f"there is no image file {path}") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
        raise RecordError(f"{path} is not a readable image ({error})") from None
    if image.mode == "F" or image.mode.startswith("I"):  # a plain conversion would clip these
        values = np.nan_to_num(np.asarray(image, np.float64))
        white = next((top for top in (1, 255, 65535) if values.max() <= top), values.max())
        return Image.fromarray(np.rint(255 * values.clip(0) / white).astype(np.uint8))
    return image
