"""From a checkpoint to a `Model`."""

from functools import partial
from pathlib import Path

import torch

from neurosym.engine.network import Network
from neurosym.model.calibration import Calibration
from neurosym.model.card import training_record
from neurosym.model.checkpoint import MANIFEST, Checkpoint
from neurosym.model.devices import choose_device
from neurosym.model.hub import download_checkpoint
from neurosym.model.model import Model
from neurosym.model.readout import Readouts
from neurosym.model.registries import Registries, language_from
from neurosym.model.run_folder import holds_model, open_checkpoint
from neurosym.model.sizes import build_to_fit
from neurosym.model.spec import ModelSpec
from neurosym.support.conversion import convert
from neurosym.support.errors import located
from neurosym.support.resources import expanded, hub_address
from neurosym.support.settings import construct


def load(
    source: str | Path,
    *,
    device: str | torch.device | None = None,
    registries: Registries | None = None,
) -> Model:
    """Open a model, in eval mode.

    Args:
        source: A run's folder, for its best checkpoint; a checkpoint's folder; a shipped model's
            name, such as ``"clevr"``; or ``"hf://OWNER/NAME"``, for one on the Hugging Face Hub.
        device: By default CUDA, then MPS, then the CPU.
        registries: Needed if the model has kinds or a domain that no installed package registers.
    """
    target, registries = choose_device(device), registries or Registries()
    checkpoint = find_checkpoint(source, registries)
    manifest = checkpoint.manifest
    with located(checkpoint.folder / MANIFEST):
        model = _untrained(checkpoint, registries)
        model.training_record = record = training_record(manifest)
        model.training_images = convert(manifest.get("training_images", []), frozenset[str])
        supervised = manifest.get("steps_supervised", record.get("supervision") != "answer")
        model.steps_supervised = convert(supervised, bool)
        if weights := manifest.get("calibration"):
            model.calibration = Calibration(convert(weights, dict[str, float]))
    if "encoder" in checkpoint.pretrained:
        model.encoder.fetch_weights()
    for name, child in model.named_children():
        checkpoint.restore(name, child)
    return model.to(target).eval()


def _untrained(checkpoint: Checkpoint, registries: Registries) -> Model:
    spec = convert(checkpoint.manifest.get("model"), ModelSpec)
    language = language_from(spec.language, registries)
    network_of = partial(Network, language, spec.network, registries.kinds, registries.structures)
    encoder_of = partial(construct, registries.encoders[spec.encoder.kind], spec.encoder.settings)
    network = build_to_fit(checkpoint, "network", network_of)
    model = Model(
        spec,
        construct(registries.domains[spec.domain.kind], spec.domain.settings),
        build_to_fit(checkpoint, "encoder", encoder_of),
        network,
        Readouts(language.schema, network.vocabulary, registries.readouts),
        registries.executors,
    )
    if part := spec.parser:
        if spec.parser_language:
            language = language_from(spec.parser_language, registries)
        parser_of = partial(construct, registries.parsers[part.kind], part.settings, language)
        model.parser = build_to_fit(checkpoint, "parser", parser_of)
    return model


def is_model(source: str | Path, registries: Registries) -> bool:
    return (
        str(source) in registries.models
        or bool(hub_address(source))
        or holds_model(expanded(source))
    )


def find_checkpoint(source: str | Path, registries: Registries) -> Checkpoint:
    if hub_address(source):
        return download_checkpoint(source)
    folder = expanded(source)
    if str(source) in registries.models and not holds_model(folder):
        folder = registries.models[str(source)]
    return open_checkpoint(folder)
