"""Compose a Transformer Module Network, run different programs in one batch, and trace one.

The weights and the features are random, so the answers mean nothing until it is trained.
"""

import torch

import neurosym as ns

PROGRAMS = (
    "count(filter_color[red](scene()))",
    "query_shape(unique(relate[left](unique(filter_size[large](scene())))))",
    "exist(intersect(filter_shape[cube](scene()), filter_material[metal](scene())))",
)
OBJECTS, FEATURES = 10, 32


def main() -> None:
    torch.manual_seed(0)
    clevr = ns.load_language("clevr")
    programs = [clevr.parse(text) for text in PROGRAMS]
    network = ns.compose(clevr, "clevr-semantic", structure="tree", features=FEATURES, width=64)
    features = torch.randn(len(programs), OBJECTS, FEATURES)

    # A plain nn.Module: these logits go into any loss. Steps that share a module run in one call.
    logits = network(features, programs)
    for text, choice in zip(PROGRAMS, logits.argmax(1).tolist(), strict=True):
        print(f"{text} -> {network.vocabulary.answers[choice]}")

    print(f"\n{'step':<36}{'module':<12}attention (head, kept token, token)")
    trace = network.trace(features, programs)[-1]
    for index, traced in enumerate(trace.steps):
        shape = "" if traced.attention is None else tuple(traced.attention.shape)
        print(f"{f's{index} = {traced.step}':<36}{traced.module:<12}{shape}")


if __name__ == "__main__":
    main()
