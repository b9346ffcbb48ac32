"""One self-contained HTML page that shows how an answer came about."""

import base64
import functools
import html
import io
from collections.abc import Sequence

import attrs
import jinja2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from neurosym.explain.overlays import Overlay
from neurosym.explain.tokens import MOST_NAMED, TokenLayout
from neurosym.language.program import Program, as_svg

_LONGEST_SIDE = 960
_HEAT_COLOR = 255, 140, 0


@attrs.frozen(kw_only=True)
class Panel:
    """One step. ``agrees`` is None if it was not compared with the executor on a true scene."""

    value: str = ""
    agrees: bool | None = None
    difference: str = ""
    note: str = ""
    overlays: Sequence[Overlay] = ()


@attrs.frozen(kw_only=True, eq=False)
class Page:
    """``panels`` has an entry for each step."""

    title: str
    image: Image.Image
    question: str | None
    answer: str
    basis: str
    paraphrase: str
    runner_up: str
    warnings: Sequence[str]
    program: Program
    panels: Sequence[Panel]
    layout: TokenLayout

    def html(self) -> str:
        image = self.image.copy()
        image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        differing = [index for index, each in enumerate(self.panels) if each.agrees is False]
        marks = [
            "differs first" if index in differing[:1] else "differs" * (index in differing)
            for index in range(len(self.panels))
        ]
        text = _template().render(
            page=self,
            picture=_data_url(image),
            width=480,
            height=round(480 * image.height / image.width, 2),
            graph=as_svg(self.program, marks),
            first_difference=min(differing, default=None),
            compared=any(each.agrees is not None for each in self.panels),
            heat=_heat_url,
            listed=self._listed(),
        )
        # A file's name may hold bytes that are not text.
        return text.encode(errors="replace").decode()

    def _listed(self) -> list[int]:
        """The objects that get a number on the image: of a crowd, those that a step singles out."""
        every = range(max(len(self.layout.names), len(self.layout.boxes)))
        selections = [o.weights for panel in self.panels for o in panel.overlays if o.selects]
        selections = [each for each in selections if each.sum() <= MOST_NAMED]
        return [i for i in every if not self.layout.crowded or any(each[i] for each in selections)]

    def framed(self) -> str:
        """For a notebook, whose own styles and ids must not mix with the page's."""
        style = "width:100%;height:40em;border:0"
        return f'<iframe sandbox style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'


@functools.cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("neurosym.explain", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")


def _heat_url(weights: NDArray[np.float32]) -> str:
    """Orange, and as opaque as each weight is near the largest ones."""
    top = np.quantile(weights[weights > 0], 0.99) if (weights > 0).any() else 1.0
    image = Image.new("RGB", weights.shape[::-1], _HEAT_COLOR)
    image.putalpha(Image.fromarray((210 * (weights / top).clip(0, 1)).astype(np.uint8)))
    return _data_url(image)


def _data_url(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
