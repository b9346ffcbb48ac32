"""Tiny untrained stand-ins for the pretrained models, in folders, so that nothing is downloaded."""

import json
import string

import numpy as np
import pytest
import torch
from PIL import Image

import neurosym as ns


def save_stand_in(model, folder):
    from tokenizers import Tokenizer, models, pre_tokenizers

    letters = {letter: index for index, letter in enumerate("_?" + string.ascii_lowercase + " ")}
    tokenizer = Tokenizer(models.WordLevel(letters, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.FixedLength(1)
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    transformers = pytest.importorskip("transformers", reason="needs the photos extra")
    import huggingface_hub

    folder = tmp_path_factory.mktemp("stand-ins")
    small = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    text = small | {
        "vocab_size": 30,
        "max_position_embeddings": 24,
        "bos_token_id": None,
        "eos_token_id": None,
    }
    vision = small | {"image_size": 32, "patch_size": 8}
    torch.manual_seed(0)
    detector = transformers.OwlViTForObjectDetection(
        transformers.OwlViTConfig(text_config=text, vision_config=vision, projection_dim=8)
    )
    for weight in detector.box_head.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    embedder = transformers.SiglipModel(
        transformers.SiglipConfig(text_config=text, vision_config=vision)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", str(folder / "assets"))
        yield {
            "detector": save_stand_in(detector, folder / "detector"),
            "embedder": save_stand_in(embedder, folder / "embedder"),
        }


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """Eight plain pictures, red or blue, and a question about the colour of each."""
    folder, questions = tmp_path_factory.mktemp("photos"), {}
    (folder / "images").mkdir()
    for index in range(8):
        color, rng = ["red", "blue"][index % 2], np.random.default_rng(index)
        pixels = np.asarray(Image.new("RGB", (60, 40), color)) // 2 + rng.integers(
            60, size=(40, 60, 3)
        )
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"images/n{index}.jpg")
        for number, program in enumerate(["query([0], color)", "choose([0], red, blue)"]):
            record = {"imageId": f"n{index}", "question": "What color is the mug?", "answer": color}
            questions[f"{index}{number}"] = record | {"program": f"select(mug); {program}"}
    (folder / "questions.json").write_text(json.dumps(questions))
    return folder


@pytest.fixture(scope="session")
def photo_config(stand_ins, photos):
    return ns.load_config("gqa-photos").updated(
        {
            "encoder_settings": stand_ins | {"regions": 5, "embedder_size": 32},
            "settings": stand_ins | {"detector_width": 8},
            "domain_settings": {"common_answers": False},
            "parser_settings": {"from": ""},
            "questions": photos / "questions.json",
            "images": photos / "images",
            "validation_fraction": 0.25,
            "steps": 30,
            "batch_size": 8,
            "learning_rate": 0.02,
        }
    )


@pytest.fixture(scope="session")
def photo_run(photo_config, tmp_path_factory):
    ns.train(photo_config, run := tmp_path_factory.mktemp("runs") / "photos", device="cpu")
    return run
