"""The glyphs that problems are made of: float32 (glyph, 32, 32) from 0 to 1, light on dark."""

import re
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from neurosym.data.formats.drawings import foreground_of, grey, is_opaque
from neurosym.data.images import list_images, open_image
from neurosym.data.transforms.noise import Pixels

SIZE = 32
_MARGIN = 3  # without it, a shift could cut the foot off an E and leave an F

# No two of these look alike once each is scaled to fill its tile, so "different" is never in doubt.
_CHARACTERS = (
    "ABCEFGHJKLMNPRSTUWXYZ"
    "aefghkmrt234579&@#%?£¥§¶"
    "ΓΔΘΞΠΣΦΨΩαβδζλξπЖЯЮ"
    "←↑↔↺⇒∀∞≈≠⊕⊞■▲◆◐★☂☎☺☾♀♠♣♥♪♞⚑⚓✂✈✓✚✿❄☯⌘"
)


def font_glyphs() -> Pixels:
    """Draw 100 distinct glyphs from the DejaVu font that ships with matplotlib."""
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    font = ImageFont.truetype(path, size=3 * SIZE)
    drawn = [_fit(_draw(character, font), SIZE - 2 * _MARGIN) for character in _CHARACTERS]
    return np.stack([np.pad(glyph, _MARGIN) for glyph in drawn])


def read_glyphs(folder: Path | str) -> Pixels:
    """Read a folder of images, one glyph each, in natural order (2.png before 10.png).

    Glyphs may be dark on light, light on dark, or drawn on a transparent background. The opaque
    images of a folder must agree: one glyph that fills its frame does not show its background.
    """
    paths = sorted(list_images(Path(folder)), key=_natural_key)
    images = [open_image(path).convert("RGBA") for path in paths]
    backgrounds = [_border(grey(image)).mean() for image in images if is_opaque(image)]
    light_background = bool(backgrounds and np.mean(backgrounds) > 0.5)
    return np.stack(
        [_fit(foreground_of(image, light_background=light_background), SIZE) for image in images]
    )


def _draw(character: str, font: ImageFont.FreeTypeFont) -> Pixels:
    canvas = Image.new("L", (6 * SIZE, 6 * SIZE))
    ImageDraw.Draw(canvas).text((3 * SIZE, 3 * SIZE), character, fill=255, font=font, anchor="mm")
    return grey(canvas.crop(canvas.getbbox()))


def _natural_key(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", path.stem.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], path.name


def _fit(foreground: Pixels, size: int) -> Pixels:
    """Scale to a square, keeping the proportions."""
    image = Image.fromarray(np.round(255 * foreground).astype(np.uint8))
    side = max(image.size)
    square = ImageOps.pad(image, (side, side))
    return grey(square.resize((size, size), Image.Resampling.BILINEAR))


def _border(pixels: Pixels) -> Pixels:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
