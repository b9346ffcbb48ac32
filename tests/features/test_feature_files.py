"""TSV, HDF5 and NumPy sources."""

import gzip
import json
import sys

import h5py
import numpy as np
import pytest

from neurosym.data.joins import ImageKey
from neurosym.support.errors import RecordError

GRIDS = np.random.default_rng(1).random((3, 16, 2, 3), np.float32)


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data,
        gzip.compress,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n",
        lambda data: b"\n".join(reversed(data.splitlines())),
    ],
    ids=["plain", "gzip", "windows", "reordered"],
)
def test_a_tsv_gives_each_id_its_regions_and_boxes(build, regions, tmp_path, saved):
    path = regions.tsv(tmp_path / "a.tsv")
    path.write_bytes(saved(path.read_bytes()))
    regions.check(build(path))


def test_only_how_features_were_made_decides_compatibility(build, regions, tmp_path):
    path = regions.tsv(tmp_path / "train.tsv")
    other = regions.tsv(tmp_path / "val.tsv", regions.rows()[2:])
    small = build(path, "--fp16", "--regions", 2)
    regions.check(small, keep=2, tolerance=1e-3)
    assert (small.path / "features.bin").stat().st_size == (2 + 1 + 0 + 2) * 13 * 2
    line = "boxes=relative:x1,y1,x2,y2,area features=8 source=lxmert-tsv"
    assert small.provenance == build(other).provenance == line
    assert build(path, "--backbone", "my rcnn").provenance == f'backbone="my rcnn" {line}'


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (9, None, "the row is cut short"),
        (9, "AAAA*AAA", "features is cut short, or is not valid base64"),
        (9, np.ones(39), "39 numbers for 5 regions"),
        (9, np.ones(45), "the feature size changed: it has regions of 9"),
        (9, np.full(40, np.nan), "its features hold NaN"),
        (9, np.full(40, 1e5), "100000 overflows fp16"),
        (8, np.full(20, np.inf), "its boxes hold an infinity"),
        (7, "4", "num_boxes is 4, but boxes has 20 numbers"),
        (2, "0", "an image cannot be 0 x 100 pixels"),
        (0, "007.JPG", "duplicate id: an earlier image is '007'"),
        (0, "", "its id is missing"),
    ],
)
def test_a_bad_row_is_named_and_leaves_nothing(refusal, regions, tmp_path, column, value, cause):
    rows = regions.rows()
    field = regions.encoded(value) if isinstance(value, np.ndarray) else value
    rows[3][column : column + 1] = [] if field is None else [field]
    path = regions.tsv(tmp_path / "a.tsv", rows)
    message = refusal(path, "--fp16")
    assert message.startswith(f"{path}, row 4 (id {rows[3][0]!r}): ")
    assert cause in message
    assert list(tmp_path.iterdir()) == [path]


def padded(arrays):
    return np.stack([np.pad(each, ((0, 6 - len(each)), (0, 0))) for each in arrays])


@pytest.fixture
def gqa(regions, tmp_path):
    folder, info = tmp_path / "objects", {}
    folder.mkdir()
    for number, names in enumerate([("n42", "7"), ("blank", "007")]):
        with h5py.File(folder / f"gqa_objects_{number}.h5", "w") as file:
            file["features"] = padded(regions.features[name] for name in names)
            file["bboxes"] = padded(regions.boxes[name] for name in names)
        for row, name in enumerate(names):
            sizes = {"width": 200, "height": 100, "objectsNum": len(regions.boxes[name])}
            info[name] = {"file": number, "idx": row, **sizes}
    (folder / "gqa_objects_info.json").write_text(json.dumps(info, sort_keys=True))
    return folder


def test_gqas_chunks_lose_their_padding(build, regions, gqa):
    regions.check(build(gqa))
    regions.check(build(gqa / "gqa_objects_info.json", "--regions", 4), keep=4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"idx": 1', '"idx": 9', "row 9 (id '7'): there is no such row"),
        ('"file": 1', '"file": 2', "one chunk such as gqa_objects_2.h5"),
        ('"objectsNum": 5', '"objectsNum": 7', "(id 'n42'): objectsNum is 7"),
        ('"n42"', '"7"', "(id '7'): duplicate id"),
        ('"width"', '"wide"', "id '007': width: expected a whole number"),
        ("}}", "}} {}", "there is more after its JSON object"),
    ],
)
def test_a_wrong_info_file_is_named(refusal, gqa, old, new, cause):
    info = gqa / "gqa_objects_info.json"
    info.write_text(info.read_text().replace(old, new))
    assert cause in refusal(gqa)


def test_a_lone_or_damaged_chunk_is_refused(refusal, gqa, monkeypatch):
    chunk = gqa / "gqa_objects_1.h5"
    assert "one of GQA's chunks; name their folder" in refusal(chunk)
    chunk.write_bytes(chunk.read_bytes()[:1000])
    assert refusal(gqa).startswith(f"{chunk}: cut short")
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert "pip install '.[hdf5]'" in refusal(gqa)


@pytest.mark.parametrize("name", ["clevr.h5", "first.npy", "last.npy", "gqa_spatial_0.h5"])
def test_grids_are_read_with_features_last(build, tmp_path, name):
    path, expected = tmp_path / name, GRIDS.transpose(0, 2, 3, 1)
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file["features"] = GRIDS
    else:
        np.save(path, GRIDS if name == "first.npy" else expected)
    if name.startswith("gqa"):
        path = tmp_path / "gqa_spatial_info.json"
        path.write_text(json.dumps({"val_2": {"file": 0, "idx": 2}}))
    store = build(path)
    read = store.read(store.find(ImageKey("val_2.png", 2)))
    assert list(read) == ["features"]
    np.testing.assert_array_equal(read["features"], expected[2])
    for number in (-1, 3):
        with pytest.raises(RecordError, match=f"no features for image_index {number}"):
            store.find(ImageKey(None, number))


def test_numpy_files_in_a_folder_or_as_one_array_agree(build, refusal, regions, tmp_path):
    for folder in ("zipped", "plain", "boxes"):
        (tmp_path / folder).mkdir()
    for name, features in regions.features.items():
        boxes = regions.boxes[name]
        np.savez(tmp_path / "zipped" / name, x=features, bbox=boxes, image_w=200, image_h=100)
        np.save(tmp_path / "plain" / f"{name}.jpg.npy", features)
        np.save(tmp_path / "boxes" / f"{name}.jpg.npy", boxes / [200, 100, 200, 100])
    np.save(tmp_path / "all.npy", padded(regions.features.values()))
    np.save(tmp_path / "boxes.npy", padded(regions.boxes.values()))
    (tmp_path / "ids.txt").write_text("\r\n".join(regions.features))
    whole = tmp_path / "all.npy", "--ids", tmp_path / "ids.txt", "--boxes", tmp_path / "boxes.npy"
    stores = [
        build(tmp_path / "zipped"),
        build(tmp_path / "plain", "--boxes", tmp_path / "boxes"),
        build(*whole, "--image-size", 200, 100),
    ]
    for store in stores:
        regions.check(store)
    assert len({store.provenance for store in stores}) == 1
    assert "row 0 (id '007'): its boxes are in pixels" in refusal(*whole)
    (tmp_path / "ids.txt").write_text("a\nb\n")
    assert "it has 2 ids, but there are 4 images" in refusal(*whole)


def test_doubtful_arrays_are_refused(build, refusal, tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, np.ones((1, 3, 4, 5)))
    assert "give --channels first or last" in refusal(path)
    assert build(path, "--channels", "first").read(0)["features"].shape == (4, 5, 3)
    assert "--regions does not apply" in refusal(path, "--channels", "last", "--regions", 2)
    path.write_bytes(path.read_bytes()[:-1])
    assert refusal(path).startswith(f"{path}: cut short")
    np.save(path, np.array([{"features": 1}]))
    assert "not a plain NumPy array" in refusal(path)


@pytest.mark.parametrize("header", [[], ["image_id image_w image_h num_boxes boxes features"]])
def test_a_tsv_of_six_columns_has_its_width_first(regions, build, tmp_path, header):
    rows = [[name, width, height, *rest[4:]] for name, height, width, *rest in regions.rows()]
    regions.check(build(regions.tsv(tmp_path / "six.tsv", [*map(str.split, header), *rows])))


def test_hdf5_regions_under_other_keys(regions, build, refusal, tmp_path):
    with h5py.File(path := tmp_path / "regions.hdf5", "w") as file:
        features = file.create_dataset("image_features", (4, 5, 8), "f4")
        boxes = file.create_dataset("spatial_features", (4, 5, 6), "f4")
        file["ids"] = list(regions.features)
        for row, each in enumerate(regions.features.values()):
            features[row, : len(each)] = each
            boxes[row, : len(each)] = np.tile([0.1, 0.2, 0.6, 0.6, 0.5, 0.4], (len(each), 1))
    regions.check(build(path))
    with h5py.File(path, "a") as file:
        file["pos_boxes"] = [[0, 3]]
    assert "pos_boxes" in refusal(path)
