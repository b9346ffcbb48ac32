"""Words' embeddings, in the spaces of the detector and of the embedder."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor

from neurosym.nn.hugging_face import WEIGHTS, load_model, load_tokenizer, model_folder
from neurosym.support.chunks import chunks
from neurosym.support.errors import NeurosymError
from neurosym.support.extras import import_extra
from neurosym.support.progress import progress_bar
from neurosym.support.writing import write_bytes

if TYPE_CHECKING:
    from tokenizers import Tokenizer

DETECTOR = "google/owlvit-base-patch32"
EMBEDDER = "google/siglip-base-patch16-224"
_AT_ONCE, _BETWEEN_SAVES = 16, 160


class TextEncoder(NamedTuple):
    """The text half of a pretrained model, which is loaded only if a word needs it."""

    name: str
    prompt: str
    load: Callable[[str], Callable[[Sequence[str]], Tensor]]

    @torch.no_grad()
    def __call__(self, words: Sequence[str]) -> Tensor:
        """``(word, width)`` unit vectors, on the CPU."""
        texts = [self.prompt.format(word.encode(errors="replace").decode()) for word in words]
        with torch.autocast("cpu", enabled=False):
            return F.normalize(torch.cat(list(map(self.load(self.name), chunks(texts, _AT_ONCE)))))

    def vocabulary(self, words: Sequence[str]) -> Tensor:
        """The same for thousands of words. That takes minutes, so they are kept on disk."""
        file = self.cache_file()
        known = safetensors.torch.load(file.read_bytes()) if file.exists() else {}
        missing = [word for word in words if ascii(word) not in known]
        with progress_bar() as bar:
            task = bar.add_task("embedding words", total=len(missing))
            for some in chunks(missing, _BETWEEN_SAVES):
                known.update(zip(map(ascii, some), map(torch.clone, self(some)), strict=True))
                with suppress(NeurosymError):  # a shared cache may be read-only
                    write_bytes(file, safetensors.torch.save(known))
                bar.advance(task, len(some))
        return torch.stack([known[ascii(word)] for word in words])

    def cache_file(self) -> Path:
        weights = (model_folder(self.name) / WEIGHTS).resolve()
        version = ascii((weights, weights.stat().st_mtime_ns, self.prompt)).encode()
        folder = import_extra("huggingface_hub", "photos").constants.HF_ASSETS_CACHE
        return Path(folder, "neurosym", f"words-{hashlib.sha256(version).hexdigest()[:16]}")


def detector_text(name: str) -> TextEncoder:
    return TextEncoder(name, "a photo of a {}", _owl_vit)


def embedder_text(name: str) -> TextEncoder:
    return TextEncoder(name, "a photo of {}", _siglip)


@functools.cache
def _owl_vit(name: str) -> Callable[[Sequence[str]], Tensor]:
    whole, tokenizer = load_model("OwlViTForObjectDetection", name).owlvit, load_tokenizer(name)
    text, project = whole.text_model, whole.text_projection
    tokenizer.enable_truncation(text.config.max_position_embeddings)
    tokenizer.enable_padding()
    return lambda texts: project(text(_ids(tokenizer, texts)).pooler_output)


@functools.cache
def _siglip(name: str) -> Callable[[Sequence[str]], Tensor]:
    text, tokenizer = load_model("SiglipTextModel", name), load_tokenizer(name)
    # It reads its result off the last position, so the padding cannot be left out.
    tokenizer.enable_truncation(length := text.config.max_position_embeddings)
    tokenizer.enable_padding(length=length, pad_id=text.config.pad_token_id)
    return lambda texts: text(_ids(tokenizer, texts)).pooler_output


def _ids(tokenizer: "Tokenizer", texts: Sequence[str]) -> Tensor:
    return torch.tensor([each.ids for each in tokenizer.encode_batch(list(texts))])
