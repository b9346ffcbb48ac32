"""The 24 tasks. A rule fills a canvas with a picture of label 1 if `positive`, else of label 0.

Sizes, distances and label polarity follow the generator of Fleuret et al. (2011).
"""

from collections.abc import Callable

from neurosym.domains.svrt import layouts
from neurosym.domains.svrt.canvas import NOWHERE, Canvas, Figure, NoRoomError, Region, grown
from neurosym.domains.svrt.shapes import Ring, Shape, random_heading

Rule = Callable[[Canvas, bool], None]

SMALL = Ring(hole=1, radius=10)
MODEST = Ring(hole=2, radius=16)
MEDIUM = Ring(hole=2, radius=21)
AMPLE = Ring(hole=2.5, radius=26.25)
LARGE = Ring(hole=21, radius=48)
STOUT_MEDIUM = Ring(hole=7, radius=21)
STOUT_LARGE = Ring(hole=16, radius=48)
PLUMP_SMALL = Ring(hole=5, radius=10)
PLUMP_MEDIUM = Ring(hole=10, radius=21)
PLUMP_LARGE = Ring(hole=16, radius=32)

# Distances between outlines, in steps along rows and columns.
APART = 9
WELL_AWAY = 16
NEARBY = 32


def identical_pair(canvas: Canvas, positive: bool) -> None:
    canvas.arrange(canvas.shapes(AMPLE, 2, identical=positive), layouts.anywhere(canvas.rng, 2))


def at_the_border(canvas: Canvas, positive: bool) -> None:
    large = _put_anywhere(canvas, LARGE)
    inside = canvas.spots(canvas.shape(SMALL), tries=100).clear_of(~large.body)
    if positive:
        canvas.put(inside.reaching(grown(large.outline, 1)))
    else:
        canvas.put(inside.clear_of(grown(large.outline, round(WELL_AWAY * min(canvas.scale, 1)))))


def two_touching_pairs(canvas: Canvas, positive: bool) -> None:
    first = _put_cluster(canvas, 2 if positive else 1, avoiding=NOWHERE)
    _put_cluster(canvas, 2 if positive else 3, avoiding=grown(first, WELL_AWAY))


def inside_or_outside(canvas: Canvas, positive: bool) -> None:
    _put_by(canvas, _put_anywhere(canvas, LARGE), canvas.shape(SMALL), inside=positive)


def two_identical_pairs(canvas: Canvas, positive: bool) -> None:
    shapes = canvas.shapes(MEDIUM, 2, identical=positive)
    canvas.scatter(shapes + canvas.shapes(MEDIUM, 2, identical=positive))


def equal_distances(canvas: Canvas, positive: bool) -> None:
    layout = layouts.equal_spans if positive else layouts.unequal_spans
    first, second = canvas.shapes(SMALL, 2, identical=False)
    canvas.arrange([first, first, second, second], layout(canvas.rng))


def triples_or_pairs(canvas: Canvas, positive: bool) -> None:
    kinds, copies = (2, 3) if positive else (3, 2)
    shapes = canvas.shapes(MEDIUM, kinds, identical=False)
    canvas.scatter(shape for shape in shapes for _ in range(copies))


def copy_inside(canvas: Canvas, positive: bool) -> None:
    large = _put_anywhere(canvas, LARGE)
    inside = positive or canvas.rng.random() < 0.5
    model = canvas.shape(LARGE) if inside and not positive else large.shape
    _put_by(canvas, large, model.shrunk(0.5), inside=inside)


def large_at_an_end(canvas: Canvas, positive: bool) -> None:
    large = canvas.shape(MEDIUM)
    small = large.shrunk(0.5)
    row = [small, small, large] if positive else [small, large, small]
    canvas.arrange(row, layouts.line(canvas.rng, inset=0, least_share=0.25))


def on_a_square(canvas: Canvas, positive: bool) -> None:
    centres = layouts.square(canvas.rng) if positive else layouts.spaced_out(canvas.rng, 4)
    canvas.arrange(canvas.shapes(SMALL, 4, identical=True), centres)


def touching_or_apart(canvas: Canvas, positive: bool) -> None:
    large = _put_anywhere(canvas, STOUT_LARGE)
    spots = canvas.spots(canvas.shape(STOUT_MEDIUM))
    if positive:
        canvas.put_over(spots.touching(large.body))
    else:
        canvas.put(spots.clear_of(grown(large.body, APART)))


def small_ones_closest(canvas: Canvas, positive: bool) -> None:
    small, other = canvas.shapes(PLUMP_SMALL, 2, identical=False)
    large = canvas.shape(PLUMP_MEDIUM)
    shapes = [small, other, large] if positive else [small, large, other]
    canvas.arrange(shapes, layouts.pair_and_outlier(canvas.rng))


def same_offset(canvas: Canvas, positive: bool) -> None:
    large, small = canvas.shape(PLUMP_LARGE), canvas.shape(PLUMP_SMALL)
    first = canvas.put(canvas.spots(large))
    companion = canvas.put(canvas.spots(small).reaching(grown(first.outline, NEARBY)))
    second = canvas.put(canvas.spots(large))
    echo = second.centre + (companion.centre - first.centre)
    at_echo = canvas.spot(small, echo).clear_of(canvas.foreground)
    if not at_echo.centres.size:  # for both labels, so that the first three shapes tell nothing
        raise NoRoomError
    if positive:
        canvas.put(at_echo)
    else:
        spots = canvas.spots(small).reaching(grown(second.outline, NEARBY))
        canvas.put(spots.away_from(echo, NEARBY))


def in_line(canvas: Canvas, positive: bool) -> None:
    centres = layouts.line(canvas.rng) if positive else layouts.triangle(canvas.rng)
    canvas.arrange(canvas.shapes(SMALL, 3, identical=True), centres)


def identical_on_a_square(canvas: Canvas, positive: bool) -> None:
    canvas.arrange(canvas.shapes(SMALL, 4, identical=positive), layouts.square(canvas.rng))


def mirrored_too(canvas: Canvas, positive: bool) -> None:
    shape = canvas.shape(SMALL)
    partner = shape.mirrored(normal=1) if positive else shape
    _put_level_pairs(canvas, shape, partner, symmetric=True)


def odd_one_equidistant(canvas: Canvas, positive: bool) -> None:
    common, odd = canvas.shapes(SMALL, 2, identical=False)
    canvas.arrange([common] * 3 + [odd], layouts.three_and_hub(canvas.rng, equidistant=positive))


def symmetric_places(canvas: Canvas, positive: bool) -> None:
    shape = canvas.shape(SMALL)
    _put_level_pairs(canvas, shape, shape, symmetric=positive)


def same_up_to_scale(canvas: Canvas, positive: bool) -> None:
    canvas.arrange(_pair_of_any_sizes(canvas, similar=positive), layouts.anywhere(canvas.rng, 2))


def mirror_images(canvas: Canvas, positive: bool) -> None:
    here, there = centres = layouts.anywhere(canvas.rng, 2)
    if here == there:
        raise NoRoomError
    first, second = canvas.shapes(MODEST, 2, identical=positive)
    canvas.arrange([first, second.mirrored(normal=there - here)], centres)


def same_up_to_scale_and_rotation(canvas: Canvas, positive: bool) -> None:
    first, second = _pair_of_any_sizes(canvas, similar=positive)
    pair = [first, second.turned(random_heading(canvas.rng))]
    canvas.arrange(pair, layouts.anywhere(canvas.rng, 2))


def identical_in_line(canvas: Canvas, positive: bool) -> None:
    canvas.arrange(canvas.shapes(SMALL, 3, identical=positive), layouts.line(canvas.rng))


def one_inside_one_outside(canvas: Canvas, positive: bool) -> None:
    large = _put_anywhere(canvas, LARGE)
    sides = [True, False] if positive else [canvas.rng.random() < 0.5] * 2
    for inside in sides:
        _put_by(canvas, large, canvas.shape(SMALL), inside=inside)


def same_up_to_rotation(canvas: Canvas, positive: bool) -> None:
    first, second = canvas.shapes(AMPLE, 2, identical=positive)
    pair = [first, second.turned(random_heading(canvas.rng))]
    canvas.arrange(pair, layouts.anywhere(canvas.rng, 2))


RULES: dict[int, Rule] = {
    1: identical_pair,
    2: at_the_border,
    3: two_touching_pairs,
    4: inside_or_outside,
    5: two_identical_pairs,
    6: equal_distances,
    7: triples_or_pairs,
    8: copy_inside,
    9: large_at_an_end,
    10: on_a_square,
    11: touching_or_apart,
    12: small_ones_closest,
    13: same_offset,
    14: in_line,
    15: identical_on_a_square,
    16: mirrored_too,
    17: odd_one_equidistant,
    18: symmetric_places,
    19: same_up_to_scale,
    20: mirror_images,
    21: same_up_to_scale_and_rotation,
    22: identical_in_line,
    23: one_inside_one_outside,
    25: same_up_to_rotation,
}


def _put_anywhere(canvas: Canvas, ring: Ring) -> Figure:
    return canvas.put(canvas.spots(canvas.shape(ring)))


def _put_by(canvas: Canvas, large: Figure, shape: Shape, *, inside: bool) -> None:
    """Put a shape inside or outside a large one, if one of a few tries finds room."""
    wrong_side = ~large.body if inside else large.body
    canvas.put(canvas.spots(shape, tries=10).clear_of(wrong_side))


def _put_cluster(canvas: Canvas, count: int, *, avoiding: Region) -> Region:
    """Put shapes that each touch an earlier one, and return all that they cover."""
    cluster = canvas.put(canvas.spots(canvas.shape(MEDIUM)).clear_of(avoiding)).body
    for _ in range(count - 1):
        spots = canvas.spots(canvas.shape(MEDIUM), tries=128)
        cluster = cluster | canvas.put_over(spots.clear_of(avoiding).touching(cluster)).body
    return cluster


def _put_level_pairs(canvas: Canvas, shape: Shape, partner: Shape, *, symmetric: bool) -> None:
    proposals = (layouts.level_pairs(canvas.rng, symmetric=symmetric) for _ in range(10))
    canvas.arrange_by_any([shape] * 3 + [partner] * 3, proposals)


def _pair_of_any_sizes(canvas: Canvas, *, similar: bool) -> list[Shape]:
    smaller, larger = sorted(canvas.rng.uniform(0.5, 2, size=2))
    first, second = canvas.shapes(MEDIUM.scaled(larger), 2, identical=similar)
    return [first, second.shrunk(smaller / larger)]
