"""A model card: what a checkpoint is, for a person who finds it on a model hub."""

import re
from collections.abc import Iterator, Mapping

from torch import nn

from neurosym.model.spec import ModelSpec
from neurosym.nn.pretrained import marked
from neurosym.support.errors import plural
from neurosym.support.markdown import escaped

_RECORDED = "supervision", "steps", "batch_size", "optimizer", "learning_rate", "seed", "task"
_FILES = "data", "questions", "images", "features"

_CARD = """\
---
library_name: neurosym
pipeline_tag: visual-question-answering
tags:
- neural-module-network
---

# {name}

A neural module network for the language {language}, made with neurosym.

```python
import neurosym as ns

model = ns.load("hf://OWNER/NAME")  # or this folder's path
```

The folder holds no code. A part that a plug-in registers needs the same plug-in to load.

## Parts

| part | kind | parameters | pretrained weights |
| --- | --- | ---: | --- |
{parts}

## Training

{training}

## Limits

It knows the words, objects and images that it was trained on. Score it on your own data, with
`neurosym evaluate`, before you rely on it.
"""


def training_record(manifest: Mapping[str, object]) -> dict[str, object]:
    """What a card says of the run that wrote a checkpoint. It names no folder of the user's."""
    config, earlier = manifest.get("config"), manifest.get("training")
    if not isinstance(config, Mapping):
        return dict(earlier) if isinstance(earlier, Mapping) else {}
    record = {key: config[key] for key in _RECORDED if config.get(key) is not None}
    files = [re.split(r"[\\/]", str(config[key]))[-1] for key in _FILES if config.get(key)]
    return record | {"data": ", ".join(files) or "generated", "saved_at_step": manifest.get("step")}


def model_card(
    name: str, spec: ModelSpec, parts: Mapping[str, nn.Module], record: Mapping[str, object]
) -> str:
    rows = [
        f"| {escaped(key.replace('_', ' '))} | {escaped(str(value))} |"
        for key, value in record.items()
    ]
    table = "\n".join(["| last run | |", "| --- | --- |", *rows])
    return _CARD.format(
        name=escaped(name),
        language=escaped(spec.language.schema.name),
        parts="\n".join(_part_rows(spec, parts)),
        training=table if rows else "It was not recorded.",
    )


def _part_rows(spec: ModelSpec, parts: Mapping[str, nn.Module]) -> Iterator[str]:
    modules = ", ".join(sorted({each.kind for each in spec.network.modules.values()}))
    size = plural(len(spec.network.modules), "module")
    kinds = {
        "encoder": spec.encoder.kind,
        "network": f"a {spec.network.structure} of {size}: {modules}",
        "parser": spec.parser.kind if spec.parser else "",
    }
    for name, part in parts.items():
        count = sum(each.numel() for each in part.parameters())
        pretrained = ", ".join(sorted({reference.name for _, reference in marked(part).values()}))
        yield f"| {name} | {escaped(kinds.get(name, ''))} | {count:,} | {escaped(pretrained)} |"
