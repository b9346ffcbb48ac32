"""A direct transcription of MAREO, to hold the routine to.

Run this file to time the two against each other, at the authors' sizes.
"""

import statistics
import time

import torch
import torch.nn.functional as F
from torch import nn

import neurosym as ns


class PlainMareo(nn.Module):
    """MAREO as its authors released it, written straight down, with no framework."""

    def __init__(self, channels, controller, relations, steps=4):
        super().__init__()
        self.steps, width, layers = steps, channels[-1], []
        for block, (before, after) in enumerate(zip([1, *channels], channels, strict=False)):
            layers += [nn.MaxPool2d(2)] * (block > 0)
            for inputs in (before, after):
                layers += [nn.Conv2d(inputs, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU()]
        self.encoder = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.gain = nn.Parameter(torch.ones(width))
        self.bias = nn.Parameter(torch.full((width,), 0.0125))
        self.lstm = nn.LSTMCell(width, controller)
        self.query, self.gate = nn.Linear(controller, width), nn.Linear(controller, width)
        self.attention = nn.MultiheadAttention(width, 4, batch_first=True)
        self.norm = nn.LayerNorm(width)
        self.pair = nn.Sequential(
            nn.Linear(2 * width, relations[0]), nn.ReLU(), nn.Linear(*relations), nn.ReLU()
        )
        self.answer = nn.Linear(controller + relations[1], 2)

    def forward(self, images):
        z = self.encoder(images).flatten(2).mT
        z = (z - z.mean(1, True)) / (z.var(1, unbiased=False, keepdim=True) + 1e-5).sqrt()
        z = z * self.gain + self.bias
        state, memory, recalled = None, [], torch.zeros_like(z[:, 0])
        for _ in range(self.steps):
            state = self.lstm(recalled, state)
            out = state[0]
            query, gate = self.query(out)[:, None], F.relu(self.gate(out))
            w = self.norm(z + self.attention(z, query, query, need_weights=False)[0]).sum(1)
            memory.append((z * w[:, None]).sum(1))
            recalled = gate * sum(memory) * w.sum(1, keepdim=True)
        pairs = torch.stack([torch.cat([a, b], 1) for a in memory for b in memory], 1)
        return self.answer(torch.cat([out, self.pair(pairs).sum(1)], 1))

    def counterparts(self, network):
        """(the network's weight, this model's, and the part of it that corresponds)."""
        width, everything = len(self.gain), slice(None)
        normalize, control, attend, relate = map(
            network.module, ("normalize", "control", "attend", "relate")
        )
        yield normalize.gain, self.gain, everything
        yield normalize.bias, self.bias, everything
        yield attend.value.weight, self.attention.in_proj_weight, slice(2 * width, None)
        yield attend.value.bias, self.attention.in_proj_bias, slice(2 * width, None)
        yield relate.left.weight, self.pair[0].weight, (everything, slice(width))
        yield relate.right.weight, self.pair[0].weight, (everything, slice(width, None))
        yield relate.left.bias, self.pair[0].bias, everything
        for ours, plain in [
            *zip(network.module("encode").stages, self.encoder, strict=True),
            (control.lstm, self.lstm),
            (control.query, self.query),
            (control.gate, self.gate),
            (attend.mix, self.attention.out_proj),
            (attend.norm, self.norm),
            (relate.combine[0], self.pair[2]),
            (network.module("decide").linear, self.answer),
        ]:
            for name, weight in ours.named_parameters():
                yield weight, getattr(plain, name), everything


PAPER = {"channels": [64, 64, 128, 128, 128], "controller": 512, "relations": (512, 256)}


def build_routine(name, library, inputs, parameters=None, **settings):
    """A built-in routine's network, with its lazy layers sized by one pass, and its program."""
    torch.manual_seed(0)
    language = ns.load_language("routine")
    program = language.parse(ns.Registries().routines[name].read_text(), parameters)
    network = ns.compose(
        language,
        library,
        vocabulary=ns.Vocabulary(answers=("0", "1")),
        operations={step.operation for step in program.steps},
        **settings,
    )
    network.eval()(inputs, [program] * len(next(iter(inputs.values()))))
    return network, program


def stages_of(channels):
    blocks = [[f"block {each}"] * 2 for each in channels]
    return [stage for block in blocks for stage in ("max 2", *block)][1:]


def compare_times(channels, controller, relations, image, repeats):
    """The median seconds of a training step at batch 32: the routine's, and the transcription's."""
    images = torch.rand(32, 1, *image)
    sizes = {"width": channels[-1], "controller_width": controller, "relation_widths": relations}
    network, program = build_routine(
        "mareo", "mareo", {"stimuli": images}, stages=stages_of(channels), dropout=0, **sizes
    )
    plain = PlainMareo(channels, controller, relations)
    network.train()
    times = [], []
    for _ in range(repeats):
        passes = lambda: network({"stimuli": images}, [program] * 32), lambda: plain(images)
        for run, taken in zip(passes, times, strict=True):
            started = time.perf_counter()
            run().sum().backward()
            taken.append(time.perf_counter() - started)
    return [statistics.median(each) for each in times]


if __name__ == "__main__":
    small = {"channels": [16, 32, 64], "controller": 64, "relations": (128, 64)}
    for name, sizes, image, repeats in (
        ("paper", PAPER, (64, 32), 9),
        ("small", small, (32, 32), 41),
    ):
        ours, plain = compare_times(**sizes, image=image, repeats=repeats)
        print(
            f"{name}: routine {ours * 1e3:.0f} ms, plain {plain * 1e3:.0f} ms, {ours / plain:.2f}"
        )
