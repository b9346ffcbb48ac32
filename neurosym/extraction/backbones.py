"""The encoder that ``--backbone`` names: a timm model, local weights, or a trained model's."""

import pickle
from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from neurosym.data.formats.records import as_record
from neurosym.engine.blueprint import Part
from neurosym.model.building import make_part
from neurosym.model.loading import is_model, load
from neurosym.model.registries import Registries
from neurosym.nn.encoders import Encoder, FrozenBackbone
from neurosym.support.conversion import Setting, convert, fold
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import read_json
from neurosym.support.resources import expanded

_WEIGHT_SUFFIXES = ".safetensors", ".pth", ".pt", ".bin"  # in order of preference
_TIMM_CONFIG = "config.json"


def open_backbone(
    backbone: str | None, kind: str | None, settings: Mapping[str, Setting], registries: Registries
) -> tuple[Encoder, Part]:
    """An encoder of this registered ``kind`` (timm by default) with its weights, and its spec."""
    settings = {fold(name): value for name, value in settings.items()}
    if backbone is not None and (_is_path(backbone) or is_model(backbone, registries)):
        path = expanded(backbone)
        with located("--backbone"):
            if is_model(backbone, registries):
                if kind or settings:
                    raise NeurosymError("a model has its own --encoder and --settings", at=path)
                model = load(path, device="cpu", registries=registries)
                return model.encoder, model.spec.encoder
            return _local_timm(path, kind or "timm", settings, registries)
    if backbone is not None:
        if "backbone" in settings:
            raise NeurosymError("name the backbone with --backbone or in --settings, not both")
        settings["backbone"] = backbone
    encoder, part = make_part(registries.encoders, kind or "timm", settings)
    encoder.fetch_weights()
    return encoder, part


def _is_path(backbone: str) -> bool:
    written_as_one = backbone.startswith(("/", ".", "~")) or backbone.endswith(_WEIGHT_SUFFIXES)
    return written_as_one or Path(backbone).exists()


def _local_timm(
    path: Path, kind: str, settings: Mapping[str, Setting], registries: Registries
) -> tuple[Encoder, Part]:
    file = _weights_file(path)
    weights = _read_weights(file)
    name, statistics = _read_config(file.parent / _TIMM_CONFIG)
    if name is None and "backbone" not in settings:
        raise NeurosymError(
            f"there is no timm {_TIMM_CONFIG} beside it, so name its architecture, "
            "as in --settings backbone=resnet18.a1_in1k",
            at=file,
        )
    encoder, part = make_part(registries.encoders, kind, {"backbone": name, **settings})
    if not isinstance(encoder, FrozenBackbone):
        raise NeurosymError(f"the encoder {kind} cannot take a file of timm weights", at=file)
    with located(file):
        encoder.load_weights(weights)
    for statistic, values in statistics.items():
        encoder.get_buffer(statistic).copy_(torch.tensor(values)[:, None, None])
    return encoder, part


def _weights_file(path: Path) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        raise NeurosymError("there is no such file or folder", at=path)
    for suffix in _WEIGHT_SUFFIXES:
        if len(found := sorted(path.glob(f"[!.]*{suffix}"))) > 1:
            raise NeurosymError(f"name one file, such as {found[0]} or {found[1]}", at=path)
        if found:
            return found[0]
    raise NeurosymError(f"it holds no model, and no {', '.join(_WEIGHT_SUFFIXES)} file", at=path)


def _read_weights(file: Path) -> dict[str, Tensor]:
    try:
        if file.suffix == ".safetensors":
            return safetensors.torch.load_file(file)
        data = torch.load(file, map_location="cpu", weights_only=True)  # so no code in it runs
    except (safetensors.SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, KeyError):
        data = None
    if isinstance(data, dict):
        data = data.get("state_dict", data.get("model", data))
    if not isinstance(data, dict) or not all(isinstance(each, Tensor) for each in data.values()):
        cause = "cut short, or more than plain tensors; save the state dict with safetensors"
        raise NeurosymError(cause, at=file)
    return {str(name).removeprefix("module."): each for name, each in data.items()}


def _read_config(path: Path) -> tuple[str | None, dict[str, list[float]]]:
    """The model's name, and the mean and std of its inputs, if this is a config of timm's."""
    config = read_json(path) if path.is_file() else None
    if not isinstance(config, dict) or "architecture" not in config:
        return None, {}
    with located(path):
        details = as_record(config.get("pretrained_cfg", config))
        given = {name: details[name] for name in ("mean", "std") if name in details}
        statistics = convert(given, dict[str, list[float]])
        if any(len(values) != 3 for values in statistics.values()):
            raise NeurosymError("expected a mean and a std for each of three channels")
    tag = details.get("tag")
    return f"{config['architecture']}{f'.{tag}' if tag else ''}", statistics
