"""Reading a store, and what happens to one when writing stops."""

import json
import pickle
import shutil
import subprocess
import sys

import filelock
import numpy as np
import pytest

from neurosym.data.features.store import FeatureStore
from neurosym.data.joins import ImageKey
from neurosym.support.errors import NeurosymError, RecordError

# Runs the command again and again, each time into a new folder and killed one write later.
KILLER = """
import itertools, os, signal, sys
from pathlib import Path
from neurosym.data.features import building, tsv, writer

assert "torch" not in sys.modules
writer.SECONDS_BETWEEN_SAVES = 0
for moment in itertools.count():
    if not os.fork():
        calls = itertools.count()
        os.fsync = lambda _: next(calls) == moment and os.kill(os.getpid(), signal.SIGKILL)
        building.build_store(tsv.LxmertTsv(Path(sys.argv[1])), Path(sys.argv[2], f"{moment:02}"))
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def source(regions, tmp_path):
    return regions.tsv(tmp_path / "a.tsv")


def test_names_keep_their_zeros_and_are_not_overruled_by_an_index(build, source):
    store = build(source)
    assert store.find(ImageKey("images\\N42.JPG", 0)) == store.find(ImageKey(None, 42)) == 3
    with pytest.raises(RecordError, match=f"{store.path} has no features for 07"):
        store.find(ImageKey("07", 42))
    with pytest.raises(RecordError, match="image_index 7 could be 007 or 7"):
        store.find(ImageKey(None, 7))


def test_a_store_pickles_without_its_data(build, regions, source):
    store = build(source)
    before = pickle.dumps(store)
    regions.check(store)
    assert pickle.dumps(store) == before
    regions.check(pickle.loads(before))


def test_the_first_format_is_still_read(tmp_path):
    index = b'{"id": "a", "tokens": 1}\n{"id": "b", "tokens": 2}\n'
    (tmp_path / "index.jsonl").write_bytes(index)
    (tmp_path / "features.bin").write_bytes(np.arange(6, dtype="<f2").tobytes())
    manifest = {"format_version": 1, "finished": True, "provenance": "p", "dtype": "float16"}
    manifest |= {"features": 2, "grid": [], "regions": None, "source": "s"}
    manifest |= {"images": 2, "tokens": 3, "index_bytes": len(index)}
    (tmp_path / "store.json").write_text(json.dumps(manifest))
    assert FeatureStore(tmp_path).read(1)["features"].tolist() == [[2, 3], [4, 5]]
    (tmp_path / "store.json").write_text(json.dumps(manifest | {"format_version": 2}))
    with pytest.raises(NeurosymError, match="so upgrade"):
        FeatureStore(tmp_path)


@pytest.mark.parametrize("name", ["features.bin", "index.jsonl"])
def test_a_damaged_file_is_named_on_opening(build, source, name):
    path = build(source).path / name
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(NeurosymError, match=f"{path}: is cut short"):
        FeatureStore(path.parent)
    path.unlink()
    with pytest.raises(NeurosymError, match=f"{path}: is missing"):
        FeatureStore(path.parent)


def test_a_kill_at_any_write_is_resumed_to_the_same_store(cli, build, regions, source, tmp_path):
    expected = contents(build(source).path)
    subprocess.run([sys.executable, "-c", KILLER, source, tmp_path / "killed"], check=True)
    *killed, _ = sorted((tmp_path / "killed").iterdir())
    assert len(killed) > 3 * len(regions.features)

    halfway = killed[8]
    before = contents(halfway)["features.bin"]
    with pytest.raises(NeurosymError, match="unfinished, after 2 images"):
        FeatureStore(halfway)
    other = regions.tsv(tmp_path / "b.tsv", regions.rows()[::-1])
    for changed in ([other], [source, "--fp16"], [source, "--regions", 2]):
        assert "an unfinished store" in cli("features", *changed, "--out", halfway, expect=2).err
    assert contents(halfway)["features.bin"] == before

    for folder in killed:
        cli("features", source, "--out", folder)
        assert contents(folder) == expected


def test_nothing_is_overwritten(cli, build, source, tmp_path):
    store = build(source).path
    before = contents(store)
    assert "already finished" in cli("features", source, "--out", store).err
    assert "a finished store" in cli("features", source, "--out", store, "--fp16", expect=2).err
    assert contents(store) == before
    for out in (tmp_path, source):
        assert "already exists" in cli("features", source, "--out", out, expect=2).err
    assert sorted(tmp_path.iterdir()) == [source, store]


def test_a_second_writer_is_refused(cli, source, tmp_path):
    (out := tmp_path / "store").mkdir()
    with filelock.FileLock(out / ".lock"):
        assert "another process" in cli("features", source, "--out", out, expect=2).err


def test_the_size_is_announced_and_must_fit(cli, source, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=300)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    command = "features", source, "--out", tmp_path / "store"
    assert "needs about 468 bytes, but its disk has 300" in cli(*command, expect=2).err
    assert "will take about 234 bytes" in cli(*command, "--fp16").err
