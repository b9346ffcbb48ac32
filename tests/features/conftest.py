import base64
import itertools

import numpy as np
import pytest

from neurosym.data.features.store import FeatureStore
from neurosym.data.joins import ImageKey


class Regions:
    """Four 200 x 100 images with 3, 1, 0 and 5 regions of 8 features."""

    def __init__(self):
        rng = np.random.default_rng(0)
        counts = {"007": 3, "7": 1, "blank": 0, "n42": 5}
        self.features = {name: rng.random((n, 8), np.float32) for name, n in counts.items()}
        self.boxes = {
            name: np.tile(np.float32([20, 20, 120, 60]), (n, 1)) for name, n in counts.items()
        }

    @staticmethod
    def encoded(array):
        return base64.b64encode(np.asarray(array, "<f4").tobytes()).decode()

    def rows(self):
        return [
            [name, "100", "200", "", "", "", "", str(len(features))]
            + [self.encoded(each) for each in (self.boxes[name], features)]
            for name, features in self.features.items()
        ]

    def tsv(self, path, rows=None):
        path.write_text("".join("\t".join(row) + "\n" for row in rows or self.rows()))
        return path

    def check(self, store, keep=None, tolerance=1e-6):
        assert len(store) == len(self.features)
        for name, features in self.features.items():
            read = store.read(store.find(ImageKey(name, None)))
            box = np.tile([0.1, 0.2, 0.6, 0.6, 0.2], (len(features), 1))
            assert read["features"].dtype == np.float32
            np.testing.assert_allclose(
                read["features"][read["mask"]], np.hstack([features, box])[:keep], atol=tolerance
            )


@pytest.fixture
def regions():
    return Regions()


@pytest.fixture
def build(cli, tmp_path):
    """Runs the command into a new folder, and opens the store."""
    numbers = itertools.count()

    def run(source, *flags):
        out = tmp_path / f"store-{next(numbers)}"
        cli("features", source, "--out", out, *flags)
        return FeatureStore(out)

    return run


@pytest.fixture
def refusal(cli, tmp_path):
    """Runs a command that must fail, and gives its message."""

    def run(source, *flags):
        err = cli("features", source, "--out", tmp_path / "refused", *flags, expect=2).err
        return err.partition("error: ")[2]

    return run
