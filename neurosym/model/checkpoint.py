"""A checkpoint: a folder with ``checkpoint.json`` and a safetensors file for each named part."""

from collections.abc import Mapping
from pathlib import Path

import attrs
import safetensors.torch
from torch import Tensor, nn

from neurosym.support.errors import NeurosymError
from neurosym.support.reading import file_digest, read_versioned
from neurosym.support.writing import new_folder, write_json

FORMAT_VERSION = 1
MANIFEST = "checkpoint.json"


@attrs.frozen
class Checkpoint:
    """An opened checkpoint. Nothing in its folder is ever run."""

    folder: Path
    manifest: Mapping[str, object]

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        return cls(folder, read_versioned(folder / MANIFEST, FORMAT_VERSION))

    def tensors(self, part: str) -> dict[str, Tensor]:
        path, digests = _part_file(self.folder, part), self.manifest.get("sha256")
        if not isinstance(digests, dict) or part not in digests:
            raise NeurosymError(f"it lists no part named {part}", at=self.folder / MANIFEST)
        try:
            if file_digest(path) != digests[part]:
                raise NeurosymError("corrupt or cut short: its checksum has changed", at=path)
            return safetensors.torch.load_file(path)
        except (OSError, safetensors.SafetensorError) as error:
            raise NeurosymError(f"cannot be read: {error}", at=path) from None

    def restore(self, part: str, module: nn.Module) -> None:
        """Load a part's weights, all of which must fit."""
        tensors = self.tensors(part)
        try:
            module.load_state_dict(tensors)
        except RuntimeError as error:
            cause = f"the weights do not fit {MANIFEST}: {str(error).splitlines()[1].strip()[:200]}"
            raise NeurosymError(cause, at=_part_file(self.folder, part)) from None


def write_checkpoint(
    folder: Path, description: Mapping[str, object], parts: Mapping[str, Mapping[str, Tensor]]
) -> None:
    with new_folder(folder) as draft:
        for part, tensors in parts.items():
            # safetensors refuses tensors that share memory or are laid out channels-last.
            copies = {name: each.cpu().contiguous().clone() for name, each in tensors.items()}
            _part_file(draft, part).write_bytes(safetensors.torch.save(copies))
        digests = {part: file_digest(_part_file(draft, part)) for part in parts}
        manifest = {"format_version": FORMAT_VERSION, **description, "sha256": digests}
        write_json(draft / MANIFEST, manifest)


def _part_file(folder: Path, part: str) -> Path:
    return folder / f"{part}.safetensors"
