"""Another VQA pipeline's model as one module among ours. Needs the photos extra.

    python examples/photos/vqa_module.py [PHOTOGRAPH "What color is the cup on the table?"]

Our modules find the object. BLIP (Li et al. 2022), a download of 1.5 GB, is then shown a crop of
it, and asked only that step's small question. Without arguments it asks about coffee.jpg, a
photograph by Rachel Michetti (CC0) that comes with scikit-image.
"""

from pathlib import Path
from typing import Protocol

import numpy as np
import torch
import tyro
from PIL import Image
from torch import Tensor, nn
from transformers import BlipForQuestionAnswering, BlipProcessor

import neurosym as ns

HERE = Path(__file__).parent


class Objects(Protocol):
    """What this module needs of the sets that the others give it."""

    log_probabilities: Tensor


class Blip(nn.Module):
    def __init__(self, spec: ns.ModuleSpec, *, vqa_model: str = "Salesforce/blip-vqa-base") -> None:
        super().__init__()
        self.columns = spec.vocabulary.answer_ids
        self.processor = BlipProcessor.from_pretrained(vqa_model)
        self.model = ns.mark_pretrained(
            BlipForQuestionAnswering.from_pretrained(vqa_model), vqa_model
        )

    def forward(self, call: ns.Call, objects: Objects) -> Tensor:
        boxes = call.input("boxes", objects.log_probabilities.argmax(1))
        logits = torch.full((len(call), len(self.columns)), -20.0, device=call.device)
        for row, (pixels, box, (kind,)) in enumerate(
            zip(call.input("pixels"), boxes, call.words, strict=True)
        ):
            answer = self.ask(pixels, box, f"what {kind} is this?")
            if answer not in self.columns:
                raise ns.RecordError(
                    f"BLIP says {answer!r}, which is none of the network's answers"
                )
            logits[row, self.columns[answer]] = 0
        return logits

    def ask(self, pixels: Tensor, box: Tensor, question: str) -> str:
        image = Image.fromarray(pixels.cpu().numpy())
        left, top, right, bottom = (box.cpu() * torch.tensor(2 * image.size)).tolist()
        inputs = self.processor(
            image.crop((left, top, right, bottom)), question, return_tensors="pt"
        )
        tokens = self.model.generate(**inputs.to(box.device), max_new_tokens=5)
        return str(self.processor.tokenizer.decode(tokens[0], skip_special_tokens=True))


@torch.no_grad()
def main(
    photograph: Path = HERE / "coffee.jpg", question: str = "What material is the spoon made of?", /
) -> None:
    """Print the shipped model's answer, and then the one that it gives with BLIP's help."""
    model = ns.load("gqa")
    ours = model.ask(photograph, question)
    print(f"{ours.program}\nours: {ours.answer}")

    example = ns.Example(id="photograph", program=ours.program, image=photograph)
    pixels = torch.tensor(np.asarray(example.open_image()), device=model.device)
    inputs = {**model.encode([example]).inputs, "pixels": pixels[None]}

    registries = ns.Registries()
    registries.kinds.add("blip", Blip)
    assert isinstance(model.domain, ns.WordFacts)
    network = ns.compose(
        model.language,
        HERE / "vqa_module.toml",
        vocabulary=model.network.vocabulary,
        registries=registries,
        features=inputs["features"].shape[-1],
        facts=model.domain.word_facts(),
    )
    network.load_state_dict(model.network.state_dict(), strict=False)  # all but BLIP's weights
    logits = network.to(model.device).eval()(inputs, [ours.program])
    print(f"with BLIP: {network.vocabulary.answers[int(logits.argmax())]}")


if __name__ == "__main__":
    tyro.cli(main)
