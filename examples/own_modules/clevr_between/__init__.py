"""CLEVR with a three-input operation, as a package. Once it is installed, every command knows it.

    pip install --no-deps ./examples/own_modules
    python examples/own_modules/check_between.py

Then give any command ``--language clevr-between``, and ``train`` also ``--library clevr-between``.
The built-in generator never asks about ``between``, so train on ``--questions`` that do.
"""

from pathlib import Path

import neurosym as ns

FILES = Path(__file__).parent


def register(registries: ns.Registries) -> None:
    """The entry point that pyproject.toml names."""
    registries.languages.add("clevr-between", FILES / "language.toml")
    registries.libraries.add("clevr-between", FILES / "library.toml")
    # Every command runs this function, so the code is imported only when it is used.
    registries.domains.add_lazily("clevr-between", "clevr_between.semantics:make_domain")
    registries.kinds.add_lazily("anchored-filter", "clevr_between.modules:AnchoredFilter")
