"""Optional dependencies."""

import importlib
from types import ModuleType

from neurosym.support.errors import NeurosymError


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except (ImportError, RuntimeError) as error:  # a torchvision for another torch: RuntimeError
        raise NeurosymError(
            f"{module} cannot be imported ({error}); "
            f"install the {extra} extra from a checkout: pip install '.[{extra}]'"
        ) from None
