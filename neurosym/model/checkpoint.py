"""A checkpoint: a folder with ``checkpoint.json`` and a safetensors file for each named part."""

from collections.abc import Mapping
from pathlib import Path

import attrs
import safetensors.torch
from torch import Tensor, nn

from neurosym.nn.pretrained import Reference, marked, unchanged
from neurosym.support.conversion import convert, plain
from neurosym.support.errors import NeurosymError, located
from neurosym.support.reading import file_digest, read_versioned
from neurosym.support.writing import new_folder, write_json

FORMAT_VERSION = 2  # version 1 is the same, but never leaves out pretrained weights
MANIFEST = "checkpoint.json"
PARTS = "encoder", "network", "parser"
CARD = "README.md"


@attrs.frozen
class Checkpoint:
    """An opened checkpoint. Nothing in its folder is ever run."""

    folder: Path
    manifest: Mapping[str, object]

    @classmethod
    def open(cls, folder: Path) -> "Checkpoint":
        return cls(folder, read_versioned(folder / MANIFEST, FORMAT_VERSION))

    @property
    def pretrained(self) -> dict[str, dict[str, Reference]]:
        """The weights that it only names, by part and then by the prefix of their names."""
        with located(self.folder / MANIFEST):
            return convert(self.manifest.get("pretrained", {}), dict[str, dict[str, Reference]])

    def tensors(self, part: str) -> dict[str, Tensor]:
        path, digests = part_file(self.folder, part), self.manifest.get("sha256")
        if not isinstance(digests, dict) or part not in digests:
            raise NeurosymError(f"it lists no part named {part}", at=self.folder / MANIFEST)
        try:
            if file_digest(path) != digests[part]:
                raise NeurosymError("corrupt or cut short: its checksum has changed", at=path)
            return safetensors.torch.load_file(path)
        except (OSError, safetensors.SafetensorError) as error:
            raise NeurosymError(f"cannot be read: {error}", at=path) from None

    def shapes(self, part: str) -> dict[str, tuple[int, ...]]:
        """From the file's header alone. There are none for a part that it lacks."""
        if not (path := part_file(self.folder, part)).exists():
            return {}
        try:
            with safetensors.safe_open(path, "pt") as file:
                return {name: tuple(file.get_slice(name).get_shape()) for name in file.keys()}  # noqa: SIM118
        except (OSError, safetensors.SafetensorError) as error:
            raise NeurosymError(f"corrupt or cut short: {error}", at=path) from None

    def restore(self, part: str, module: nn.Module) -> None:
        """Load a part's weights, all of which must fit."""
        tensors = self.tensors(part) | self._pretrained_tensors(part, module)
        try:
            module.load_state_dict(tensors)
        except RuntimeError as error:
            cause = f"the weights do not fit {MANIFEST}: {str(error).splitlines()[1].strip()[:200]}"
            raise NeurosymError(cause, at=part_file(self.folder, part)) from None

    def _pretrained_tensors(self, part: str, module: nn.Module) -> dict[str, Tensor]:
        """Those that the module has loaded for itself, if they are the ones that were named."""
        tensors, loaded = {}, marked(module)
        for prefix, wanted in self.pretrained.get(part, {}).items():
            if prefix not in loaded or loaded[prefix][1].sha256 != wanted.sha256:
                found = "has other weights now" if prefix in loaded else "was not loaded"
                cause = f"it was trained with the pretrained {wanted.name} (sha256 {wanted.sha256})"
                raise NeurosymError(f"{cause}, which {found}", at=self.folder)
            tensors.update(loaded[prefix][0].state_dict(prefix=prefix))
        return tensors


def write_checkpoint(
    folder: Path,
    description: Mapping[str, object],
    parts: Mapping[str, nn.Module | Mapping[str, Tensor]],
    *,
    card: str = "",
) -> None:
    """Of a part that is given as a module, unchanged pretrained weights are only named."""
    named = {name: unchanged(each) for name, each in parts.items() if isinstance(each, nn.Module)}
    with new_folder(folder) as draft:
        for name, part in parts.items():
            tensors = part.state_dict() if isinstance(part, nn.Module) else part
            # safetensors refuses tensors that share memory or are laid out channels-last.
            copies = {
                key: each.cpu().contiguous().clone()
                for key, each in tensors.items()
                if not key.startswith(tuple(named.get(name, ())))
            }
            part_file(draft, name).write_bytes(safetensors.torch.save(copies))
        manifest = {
            "format_version": FORMAT_VERSION,
            **description,
            "pretrained": plain({name: each for name, each in named.items() if each}),
            "sha256": {name: file_digest(part_file(draft, name)) for name in parts},
        }
        write_json(draft / MANIFEST, manifest)
        if card:
            (draft / CARD).write_text(card, encoding="utf-8", errors="replace")


def part_file(folder: Path, part: str) -> Path:
    return folder / f"{part}.safetensors"
