from pathlib import Path
from typing import Annotated

import tyro

import neurosym as ns
from neurosym.cli.flags import Device, Plugins, Precision, Settings
from neurosym.data.features.arrays import ArrayOptions
from neurosym.data.features.building import build_store
from neurosym.data.features.detection import open_feature_files
from neurosym.support.bounds import require_within
from neurosym.support.errors import NeurosymError


def features(
    source: Path,
    /,
    *,
    out: Path,
    backbone: Annotated[str | None, tyro.conf.arg(metavar="NAME|PATH")] = None,
    fp16: bool = False,
    regions: int | None = None,
    arrays: Annotated[ArrayOptions, tyro.conf.arg(name="")] = ArrayOptions(),  # noqa: B008 - frozen
    encoder: str | None = None,
    settings: Settings = {},  # noqa: B006 - never changed
    batch_size: int = 16,
    seed: int = 0,
    precision: Precision = "auto",
    device: Device = None,
    plugin: Plugins = (),
) -> int:
    """Make a memory-mapped feature store. If it is interrupted, run the same command again.

    Args:
        source: A folder of images, a TSV of regions, an HDF5 file, the folder of GQA's HDF5
            chunks, a folder of .npy or .npz files, or one large .npy.
        out: The store's folder.
        backbone: For images: a timm model's name (by default resnet101.tv_in1k), a file or folder
            of its weights, or a trained model. For feature files: a label for what made them.
        fp16: Store 16-bit numbers, in half the room.
        regions: Keep only this many of each image's regions, the first ones.
        encoder: A registered image encoder, in place of timm.
        settings: For the encoder, such as image_width=224.
        batch_size: Images in a forward pass.
        seed: For an encoder's weights that are not pretrained.
    """
    require_within("--batch-size", batch_size, 1)
    require_within("--seed", seed, 0, 2**63)
    if regions is not None:
        require_within("--regions", regions, 1)
    opened = open_feature_files(source, arrays)
    if opened is None:
        from neurosym.extraction.image_features import encoded_folder  # only images need torch

        opened = encoded_folder(
            source,
            backbone=backbone,
            encoder=encoder,
            settings=settings,
            registries=ns.Registries(plugin),
            seed=seed,
            device=device,
            precision=precision,
            batch_size=batch_size,
        )
    elif encoder or settings:
        raise NeurosymError("--encoder and --settings are for images, not features", at=source)
    elif backbone:
        opened.facts = {**opened.facts, "backbone": backbone.strip()}
    build_store(opened, out, dtype="float16" if fp16 else "float32", regions=regions)
    print(out)
    return 0
