"""An end-to-end VQA model as an executor, to compare with. It takes no notice of the programs."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from neurosym.data.examples import Example
from neurosym.data.images import ImageSource, open_rgb
from neurosym.model.executor import EncodedBatch, Execution, Executor
from neurosym.nn.hugging_face import load_model, load_tokenizer
from neurosym.nn.photos.perception import clip_normalized
from neurosym.support.chunks import chunks
from neurosym.support.errors import RecordError

_AT_ONCE, _LONGEST_ANSWER = 16, 10
_IMAGES_KEPT = 256  # of 1.8 MB each


class BlipExecutor(Executor):
    """BLIP (Li et al. 2022) is given the image and the question's text, and writes an answer."""

    title = "BLIP-VQA"

    def __init__(self, name: str = "Salesforce/blip-vqa-base") -> None:
        self._model = load_model("BlipForQuestionAnswering", name)
        self._tokenizer = load_tokenizer(name)
        self._tokenizer.enable_truncation(self._model.config.text_config.max_position_embeddings)
        self._tokenizer.enable_padding()
        self._seen = functools.lru_cache(_IMAGES_KEPT)(self._patches)

    def run(self, batch: EncodedBatch, *, steps: bool) -> list[Execution]:
        for each in batch.examples:
            if each.image is None or not each.question:
                raise RecordError("BLIP needs its image and its text", at=each.place)
        self._model.to(next(batch.network.parameters()).device)
        answers = (each for some in chunks(batch.examples, _AT_ONCE) for each in self._ask(some))
        return [Execution(answer=each) for each in answers]

    @torch.no_grad()
    def _ask(self, examples: Sequence[Example]) -> list[str]:
        model, config = self._model, self._model.config.text_config
        texts = self._tokenizer.encode_batch([each.question for each in examples])
        ids = torch.tensor([each.ids for each in texts], device=model.device)
        mask = torch.tensor([each.attention_mask for each in texts], device=model.device)
        patches = torch.cat([self._seen(each.image) for each in examples])
        read = model.text_encoder(ids, attention_mask=mask, encoder_hidden_states=patches)[0]
        written = model.text_decoder.generate(
            input_ids=torch.full_like(ids[:, :1], config.bos_token_id),
            encoder_hidden_states=read,
            encoder_attention_mask=mask,
            eos_token_id=config.sep_token_id,
            pad_token_id=config.pad_token_id,
            max_new_tokens=_LONGEST_ANSWER,
        )
        answers = self._tokenizer.decode_batch(written[:, 1:].tolist())
        return [each.replace(" - ", "-") for each in answers]  # its tokenizer splits "t-shirt"

    def _patches(self, image: ImageSource) -> Tensor:
        side = self._model.config.vision_config.image_size
        resized = open_rgb(image).resize((side, side), Image.Resampling.BICUBIC)
        pixels = torch.tensor(np.asarray(resized), device=self._model.device)
        patches: Tensor = self._model.vision_model(clip_normalized(pixels[None]))[0]
        return patches
