"""The four tasks as problems over glyph indices, split so that testing uses unseen glyphs."""

from collections.abc import Sequence
from itertools import cycle, permutations
from math import ceil, perm
from random import Random

import attrs

from neurosym.support.errors import NeurosymError

TASKS = ("sd", "rmts", "dist3", "id")
SPLITS = ("train", "validation", "test")

_SET_SIZE = 10_000
_VALIDATION_SIZE = 1_000
_CHOICES = 4

Glyphs = tuple[int, ...]


@attrs.frozen
class Problem:
    """The glyphs that are given, the ways to continue them, and the index of the right one.

    ======= ============================= ======================
    task    context                       choices
    ======= ============================= ======================
    sd      a pair                        none; label 1 is same
    rmts    the source pair               two pairs
    dist3   a row, and two of the next    four single glyphs
    id      a row, and two of the next    four single glyphs
    ======= ============================= ======================
    """

    context: Glyphs
    choices: tuple[Glyphs, ...]
    label: int

    @property
    def glyphs(self) -> Glyphs:
        """Every glyph once for each place that it takes: the context, then the choices."""
        return sum(self.choices, self.context)

    @property
    def candidates(self) -> tuple[Glyphs, ...]:
        """The context completed by each choice, or alone if there is nothing to choose."""
        return tuple(self.context + choice for choice in self.choices) or (self.context,)


# Each task's problems, solved, with a letter for each distinct glyph.
_PATTERNS = {
    "sd": ("AB", "AA"),
    "rmts": ("AABBCD", "ABCDEE"),
    "dist3": tuple("ABC" + "".join(row) for row in permutations("ABC")),
    "id": ("ABACDC", "ABBCDD", "AAABBB"),
}
_FEWEST_GLYPHS = {"sd": 2, "rmts": 5, "dist3": 4, "id": 4}


def problems(
    task: str, *, holdout: int, split: str, seed: int, glyph_count: int = 100
) -> list[Problem]:
    """Generate one split, with balanced labels and the set sizes of Vaishnav and Serre (2022).

    The seed picks `holdout` glyphs for testing, the same ones for every task. With no holdout,
    the problems are split instead. Validation draws on what training may use, so it measures
    the fit, and says nothing about unseen glyphs.
    """
    _check(task, holdout, split, glyph_count)
    glyphs = Random(f"glyphs {seed}").sample(range(glyph_count), glyph_count)
    pool = glyphs[:holdout] if holdout and split == "test" else glyphs[holdout:]
    train_size, test_size = _sizes(task, len(pool), share_pool=not holdout)
    size = {"train": train_size, "validation": _VALIDATION_SIZE, "test": test_size}[split]
    patterns = _PATTERNS[task]
    rng = Random(f"{task} {split} {seed}")

    posed: list[Problem] = []
    for index, pattern in enumerate(patterns):
        count = len(range(index, size, len(patterns)))
        if holdout:
            deck = _instances(pattern, pool, count, rng)
        else:  # every split shuffles the same deck, and testing takes the top of it
            total = train_size + test_size
            shared = Random(f"{pattern} {seed}")
            deck = _instances(pattern, pool, ceil(total / len(patterns)), shared)
            cut = ceil(len(deck) * test_size / total)
            deck = deck[:cut] if split == "test" else deck[cut:]
        # Consecutive places keep the labels balanced, both overall and within the pattern.
        places = rng.sample(range(len(posed), len(posed) + count), count)
        posed += [_pose(task, *dealt, pool, rng) for dealt in zip(cycle(deck), places)]
    rng.shuffle(posed)
    return posed


def _check(task: str, holdout: int, split: str, glyph_count: int) -> None:
    if task not in TASKS:
        raise NeurosymError(f"ART has no task {task!r}; choose from {', '.join(TASKS)}")
    if split not in SPLITS:
        raise NeurosymError(f"ART has no split {split!r}; choose from {', '.join(SPLITS)}")
    fewest = _FEWEST_GLYPHS[task]
    if glyph_count - holdout < fewest or (holdout != 0 and holdout < fewest):
        raise NeurosymError(
            f"cannot hold out {holdout} of {glyph_count} glyphs: "
            f"ART's {task} needs at least {fewest} to train on and {fewest} to test on"
        )


def _sizes(task: str, glyph_count: int, *, share_pool: bool) -> tuple[int, int]:
    """Count the training and test problems. Small pools are used up, as the paper counts them."""
    available = {
        "sd": 2 * perm(glyph_count, 2),  # the same pairs repeat to match the different ones
        "rmts": 4 * perm(glyph_count, 5),
        "dist3": 6 * perm(glyph_count, 3),
        "id": 72 * perm(glyph_count, 4),
    }[task]
    if share_pool and available < 2 * _SET_SIZE:
        test_size = 2 * ceil(available / 40)  # a twentieth, kept even for balance
        return available - test_size, test_size
    size = min(available, _SET_SIZE)
    return size, size


def _instances(pattern: str, pool: Sequence[int], count: int, rng: Random) -> list[Glyphs]:
    """Fill in a pattern's letters in `count` different ways, or in every way if there are fewer."""
    letters = sorted(set(pattern))
    if perm(len(pool), len(letters)) <= 2 * count:
        every = list(permutations(pool, len(letters)))
        casts = rng.sample(every, min(count, len(every)))
    else:
        drawn: dict[Glyphs, None] = {}  # a set that keeps its order
        while len(drawn) < count:
            drawn[tuple(rng.sample(pool, len(letters)))] = None
        casts = list(drawn)
    roles = [letters.index(letter) for letter in pattern]
    return [tuple(cast[role] for role in roles) for cast in casts]


def _pose(task: str, solved: Glyphs, place: int, pool: Sequence[int], rng: Random) -> Problem:
    """Turn a solved instance into a question, with the answer at `place` among the choices."""
    if task == "sd":
        return Problem(solved, (), int(solved[0] == solved[1]))
    if task == "rmts":
        context, answer, foils = solved[:2], solved[2:4], [solved[4:]]
    else:
        context, answer = solved[:-1], solved[-1:]
        shown = sorted(set(solved))
        others = [glyph for glyph in rng.sample(pool, _CHOICES) if glyph not in shown]
        foils = [(glyph,) for glyph in (shown + others)[:_CHOICES] if glyph != solved[-1]]
        rng.shuffle(foils)
    label = place % (len(foils) + 1)
    return Problem(context, (*foils[:label], answer, *foils[label:]), label)
