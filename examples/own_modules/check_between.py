"""Check this package's module kind, as its author's tests would. Install the package first.

python examples/own_modules/check_between.py
"""

import torch

import neurosym as ns

CUBE, SPHERE = "unique(filter_shape[cube](scene()))", "unique(filter_shape[sphere](scene()))"
PROGRAMS = (
    f"count(between(scene(), {CUBE}, {SPHERE}))",
    f"count(between(scene(), {SPHERE}, {CUBE}))",
    f"exist(between(filter_color[red](scene()), {CUBE}, {SPHERE}))",
)


def main() -> None:
    torch.manual_seed(0)
    # Nothing here imports the package: its entry point has registered these names.
    language = ns.load_language("clevr-between")
    network = ns.compose(language, "clevr-between", features=16, width=32)
    programs = [language.parse(text) for text in PROGRAMS]
    inputs = {
        "features": torch.randn(3, 6, 16),
        "mask": torch.arange(6) < torch.tensor([[6], [4], [3]]),
    }
    # Raises for a wrong shape, a result that depends on its batch-mates, or a dead gradient.
    ns.check_module(network, "between", inputs, programs)
    print(f"{type(network.module('between')).__name__} passes")


if __name__ == "__main__":
    main()
