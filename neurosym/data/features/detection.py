"""Tell which kind of feature files a path holds."""

from pathlib import Path

import attrs

from neurosym.data.features.arrays import ArrayFile, ArrayFolder, ArrayOptions
from neurosym.data.features.hdf5 import HDF5_SUFFIXES, GqaChunks, Hdf5Array
from neurosym.data.features.source import Source
from neurosym.data.features.tsv import LxmertTsv
from neurosym.data.images import IMAGE_SUFFIXES, list_files
from neurosym.support.errors import NeurosymError


def open_feature_files(path: Path, options: ArrayOptions) -> Source | None:
    """The features in a file or a folder; None for a folder without any, which may hold images."""
    if path.is_dir():
        return _open_folder(path, options)
    if not path.is_file():
        cause = (
            "expected a file, not a pipe" if path.exists() else "there is no such file or folder"
        )
        raise NeurosymError(cause, at=path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".npy":
        return ArrayFile(path, options)
    if suffix in HDF5_SUFFIXES:
        _refuse_unused(options, "an HDF5 file", "ids", "image_size", "channels")
        return Hdf5Array(path, options)
    if suffix == ".json":
        _refuse_unused(options, "GQA's chunks")
        return GqaChunks(path)
    if suffix == ".npz":
        cause = "a .npz cannot be streamed; unzip it and name its .npy, or name a folder of .npz"
        raise NeurosymError(cause, at=path)
    if suffix in IMAGE_SUFFIXES:
        raise NeurosymError("is one image; name its folder", at=path)
    _refuse_unused(options, "a TSV file")
    return LxmertTsv(path)


def _open_folder(folder: Path, options: ArrayOptions) -> Source | None:
    files = list_files(folder, {".npy", ".npz", *HDF5_SUFFIXES, *IMAGE_SUFFIXES})
    arrays = [file for file in files if file.suffix.lower() in (".npy", ".npz")]
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    if len(files) > len(arrays) + len(images) and not images:
        infos = [file for file in folder.glob("*info.json*") if not file.name.startswith(".")]
        if len(infos) != 1:
            cause = f"it has HDF5 files, and {len(infos)} *_info.json; name the file to read"
            raise NeurosymError(cause, at=folder)
        return open_feature_files(infos[0], options)
    if arrays and images:
        cause = f"it has both images ({images[0]}) and arrays ({arrays[0]}); keep them apart"
        raise NeurosymError(cause, at=folder)
    if arrays:
        _refuse_unused(options, "a folder of arrays", "boxes", "image_size", "channels")
        return ArrayFolder(folder, arrays, options)
    if not images:
        cause = "the folder holds no images, NumPy files or HDF5 chunks; name a TSV by its file"
        raise NeurosymError(cause, at=folder)
    _refuse_unused(options, "images, whose size is in --settings")
    return None


def _refuse_unused(options: ArrayOptions, kind: str, *used: str) -> None:
    for name, value in attrs.asdict(options).items():
        if value is not None and name not in used:
            raise NeurosymError(f"--{name.replace('_', '-')} does not apply to {kind}")
