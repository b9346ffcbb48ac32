"""Checkpoints on the Hugging Face Hub, named ``hf://OWNER/NAME`` or ``hf://OWNER/NAME@REVISION``."""

from pathlib import Path

from neurosym.model.checkpoint import MANIFEST, PARTS, Checkpoint, part_file
from neurosym.support.errors import NeurosymError
from neurosym.support.extras import import_extra
from neurosym.support.resources import hub_address


def download_checkpoint(source: str | Path) -> Checkpoint:
    """Into the Hub's own cache. Only the manifest and the model's weights are fetched."""
    address = hub_address(source)
    repository, _, revision = address.partition("@")
    hub = import_extra("huggingface_hub", "hub")
    try:
        manifest = Path(hub.hf_hub_download(repository, MANIFEST, revision=revision or None))
        checkpoint = Checkpoint.open(manifest.parent)
        listed = checkpoint.manifest.get("sha256")
        for part in PARTS:
            if isinstance(listed, dict) and part in listed:
                # The folder is named for its commit, so a push meanwhile cannot mix two versions.
                name = part_file(manifest.parent, part).name
                hub.hf_hub_download(repository, name, revision=manifest.parent.name)
    except (OSError, ValueError, hub.errors.EntryNotFoundError) as error:
        cause = f"cannot download a checkpoint: {' '.join(str(error).split())}"
        raise NeurosymError(cause, at=f"hf://{address}") from None
    return checkpoint
