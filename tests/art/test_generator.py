from collections import Counter
from functools import cache

import numpy as np
import pytest
from PIL import Image

from neurosym.data.transforms.noise import Noise
from neurosym.domains.art.glyphs import font_glyphs, read_glyphs
from neurosym.domains.art.problems import TASKS, Problem, problems
from neurosym.domains.art.stimuli import sequence, tile
from neurosym.support.errors import NeurosymError

# Training and test sizes by holdout, from Table S6 of Vaishnav and Serre (2022).
FULL = (10_000, 10_000)
SIZES = {
    "sd": {0: (18_810, 990), 50: (4_900, 4_900), 85: (420, 10_000), 95: (40, 10_000)},
    "rmts": {0: FULL, 50: FULL, 85: FULL, 95: (480, 10_000)},
    "dist3": {0: FULL, 50: FULL, 85: FULL, 95: (360, 10_000)},
    "id": {0: FULL, 50: FULL, 85: FULL, 95: (8_640, 10_000)},
}
SHAPES = {"sd": (1, 64, 32), "rmts": (2, 64, 64), "dist3": (4, 96, 64), "id": (4, 96, 64)}


@pytest.fixture(scope="module")
def glyphs():
    return font_glyphs()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@cache
def generated(task, holdout, split):
    return problems(task, holdout=holdout, split=split, seed=0)


def used(problem_set):
    return {glyph for problem in problem_set for glyph in problem.glyphs}


def columns(stimulus):
    """Cut a stimulus into columns of tiles, each known only by its pixels."""
    return [
        [cell.tobytes() for cell in np.vsplit(column, len(column) // 32)]
        for column in np.hsplit(stimulus, stimulus.shape[1] // 32)
    ]


def equalities(column):
    return [a == b for a in column for b in column]


def obeys(task, stimulus):
    first, second = columns(stimulus)
    if task == "dist3":
        return len(set(first)) == 3 and set(first) == set(second)
    return equalities(first) == equalities(second) and not set(first) & set(second)


class TestProblems:
    @pytest.mark.parametrize("holdout", [0, 50, 85, 95])
    @pytest.mark.parametrize("task", TASKS)
    def test_sets_have_the_published_sizes_and_balanced_labels(self, task, holdout):
        for split, size in zip(("train", "test"), SIZES[task][holdout], strict=True):
            classes = 2 if task in ("sd", "rmts") else 4
            labels = Counter(problem.label for problem in generated(task, holdout, split))
            assert labels == dict.fromkeys(range(classes), size // classes)

    @pytest.mark.parametrize("holdout", [50, 85, 95])
    @pytest.mark.parametrize("task", TASKS)
    def test_held_out_glyphs_appear_only_in_testing(self, task, holdout):
        train, test = (used(generated(task, holdout, split)) for split in ("train", "test"))
        assert (len(train), len(test)) == (100 - holdout, holdout)
        assert not test & (train | used(generated(task, holdout, "validation")))

    @pytest.mark.parametrize("task", TASKS)
    def test_without_a_holdout_the_problems_are_split(self, task):
        def questions(split):
            return {
                (problem.context, frozenset(problem.choices) if task == "rmts" else None)
                for problem in generated(task, 0, split)
            }

        assert not questions("test") & (questions("train") | questions("validation"))

    def test_the_seed_decides_everything(self):
        first, again, other = (
            problems("dist3", holdout=95, split="train", seed=s) for s in (1, 1, 2)
        )
        assert first == again
        assert used(first) != used(other)

    @pytest.mark.parametrize("split", ["train", "validation", "test"])
    @pytest.mark.parametrize("task", TASKS)
    def test_five_glyphs_are_enough(self, task, split):
        found = problems(task, holdout=0, split=split, seed=0, glyph_count=5)
        assert found
        assert used(found) <= set(range(5))

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"task": "rpm"}, "no task 'rpm'"),
            ({"split": "dev"}, "no split 'dev'"),
            ({"holdout": 96}, "at least 5"),
            ({"holdout": -1}, "hold out -1"),
            ({"glyph_count": 40}, "95 of 40"),
        ],
    )
    def test_impossible_requests_are_explained(self, change, message):
        with pytest.raises(NeurosymError, match=message):
            problems(**{"task": "rmts", "holdout": 95, "split": "train", "seed": 0} | change)


class TestStimuli:
    @pytest.mark.parametrize("split", ["train", "test"])
    @pytest.mark.parametrize("task", TASKS)
    def test_the_label_follows_from_the_pixels(self, task, split, glyphs, rng):
        for problem in generated(task, 95, split)[:200]:
            stimuli = tile(problem, glyphs, rng, shift=0)
            assert (stimuli.shape, stimuli.dtype) == (SHAPES[task], np.float32)
            if task == "sd":
                [(top, bottom)] = columns(stimuli[0])
                assert problem.label == (top == bottom)
            else:
                assert len({stimulus.tobytes() for stimulus in stimuli}) == len(stimuli)
                assert [i for i, s in enumerate(stimuli) if obeys(task, s)] == [problem.label]

    @pytest.mark.parametrize(("task", "length"), list(zip(TASKS, (2, 6, 9, 9), strict=True)))
    def test_a_sequence_is_the_context_and_then_the_choices(self, task, length, glyphs, rng):
        problem = generated(task, 95, "train")[0]
        order = [*problem.context, *(glyph for choice in problem.choices for glyph in choice)]
        assert len(order) == length
        assert np.array_equal(sequence(problem, glyphs, rng, shift=0), glyphs[order])

    def test_each_glyph_takes_its_own_shift_of_up_to_five_pixels(self, rng):
        dot = np.zeros((1, 32, 32), dtype=np.float32)
        dot[0, 16, 16] = 1
        tiles = sequence(Problem((0,) * 2_000, (), 0), dot, rng)
        moves = {(y - 16, x - 16) for _, y, x in np.argwhere(tiles)}
        assert moves == {(y, x) for y in range(-5, 6) for x in range(-5, 6)}

    def test_gaussian_noise_has_the_variance_asked_for(self, rng):
        noisy = Noise(gaussian=0.01)(np.full((200, 200), 0.5, dtype=np.float32), rng)
        assert noisy.dtype == np.float32
        assert noisy.var() == pytest.approx(0.01, rel=0.05)

    def test_salt_and_pepper_are_equally_likely(self, rng):
        noisy = Noise(salt_and_pepper=0.2)(np.full((200, 200), 0.5, dtype=np.float32), rng)
        assert noisy.dtype == np.float32
        assert [(noisy == 0).mean(), (noisy == 1).mean()] == pytest.approx([0.1, 0.1], abs=0.01)


class TestGlyphs:
    def test_the_font_gives_a_hundred_distinct_glyphs(self, glyphs):
        assert (glyphs.shape, glyphs.dtype) == ((100, 32, 32), np.float32)
        assert (glyphs.min(), glyphs.max()) == (0, 1)
        distances = np.abs(glyphs[:, None] - glyphs).sum(axis=(2, 3))
        assert distances[~np.eye(100, dtype=bool)].min() > 20

    @pytest.mark.parametrize(
        "paint",
        [
            pytest.param(lambda ink: ink, id="light on dark"),
            pytest.param(lambda ink: 255 - ink, id="dark on light"),
            pytest.param(lambda ink: np.dstack([255 - ink] * 3), id="colour"),
            pytest.param(lambda ink: np.dstack([0 * ink] * 3 + [ink]), id="black on nothing"),
            pytest.param(lambda ink: np.dstack([ink | 255] * 3 + [ink]), id="white on nothing"),
            pytest.param(lambda ink: ink.astype(np.uint16) * 257, id="16 bits"),
            pytest.param(lambda ink: ink.repeat(3, 0).repeat(3, 1), id="large"),
        ],
    )
    def test_a_folder_is_read_in_natural_order_however_it_is_drawn(self, paint, glyphs, tmp_path):
        for number, glyph in zip((1, 2, 10), glyphs, strict=False):
            ink = np.round(255 * glyph).astype(np.uint8)
            Image.fromarray(paint(ink)).save(tmp_path / f"glyph{number}.png")
        (tmp_path / "notes.txt").write_text("not a glyph")
        assert np.abs(read_glyphs(tmp_path) - glyphs[:3]).mean() < 0.03

    def test_bad_folders_are_explained(self, tmp_path):
        with pytest.raises(NeurosymError, match="absent: expected a folder"):
            read_glyphs(tmp_path / "absent")
        with pytest.raises(NeurosymError, match="holds no images"):
            read_glyphs(tmp_path)
        (tmp_path / "0.png").write_text("not an image")
        with pytest.raises(NeurosymError, match=r"0\.png is not a readable image"):
            read_glyphs(tmp_path)
