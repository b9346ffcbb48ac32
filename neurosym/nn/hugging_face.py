"""Pretrained models from the Hugging Face Hub, or from a folder. None runs code of its own."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, cast

import torch

from neurosym.support.errors import NeurosymError
from neurosym.support.extras import import_extra
from neurosym.support.resources import expanded

if TYPE_CHECKING:
    from tokenizers import Tokenizer

logger = logging.getLogger(__name__)

WEIGHTS = "model.safetensors"
_LONGEST_REPLY = 256  # tokens


def load_model(architecture: str, name: str) -> Any:  # noqa: ANN401 - its parts vary
    """``architecture`` is a class of transformers. It may take only a part of the weights."""
    transformers = import_extra("transformers", "photos")
    folder = model_folder(name)
    with _quiet(transformers.logging):
        model, found = getattr(transformers, architecture).from_pretrained(
            folder, dtype="float32", output_loading_info=True
        )
    if found["missing_keys"]:
        raise NeurosymError(
            f"it is no {architecture}: it lacks {min(found['missing_keys'])}", at=name
        )
    return model.requires_grad_(False).eval()


def load_tokenizer(name: str) -> "Tokenizer":
    transformers = import_extra("transformers", "photos")
    if (file := (folder := model_folder(name)) / "tokenizer.json").exists():
        return cast(
            "Tokenizer", import_extra("tokenizers", "photos").Tokenizer.from_file(str(file))
        )
    with _quiet(transformers.logging):
        return cast(
            "Tokenizer", transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
        )


def text_generator(name: str) -> Callable[[str], str]:
    """Greedily continues a prompt to the end of its line."""
    model, tokenizer = load_model("AutoModelForCausalLM", name), load_tokenizer(name)
    stops = [
        index for index in range(tokenizer.get_vocab_size()) if "\n" in tokenizer.decode([index])
    ]

    def continued(prompt: str) -> str:
        ids = torch.tensor([tokenizer.encode(prompt).ids])
        written = model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            do_sample=False,
            max_new_tokens=_LONGEST_REPLY,
            eos_token_id=stops,
            pad_token_id=stops[0],
        )
        return str(tokenizer.decode(written[0, ids.shape[1] :].tolist()))

    return continued


def model_folder(name: str) -> Path:
    """The network is used only if the Hub's cache lacks the model."""
    if (folder := expanded(name)).is_dir():
        if not (folder / WEIGHTS).exists():
            raise NeurosymError(
                f"expected a pretrained model, but there is no {WEIGHTS}", at=folder
            )
        return folder
    hub = import_extra("huggingface_hub", "photos")
    download: Callable[[], str] = partial(
        hub.snapshot_download, name, allow_patterns=[WEIGHTS, "*.json", "*.txt"]
    )
    try:
        cached = hub.try_to_load_from_cache(name, WEIGHTS)
        if isinstance(cached, str):
            return Path(cached).parent
        logger.info(f"downloading {name} from the Hugging Face Hub, once")
        return Path(download())
    except (OSError, ValueError, hub.errors.HfHubHTTPError) as error:
        raise NeurosymError(
            f"the pretrained model {name} is no folder, and cannot be downloaded "
            f"({' '.join(str(error).split())[:200]}). Connect to the network once, or copy "
            f"another machine's Hugging Face cache to {hub.constants.HF_HUB_CACHE}"
        ) from None


@contextmanager
def _quiet(log: ModuleType) -> Iterator[None]:
    """It would list every weight that a part of a model does not use."""
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()
