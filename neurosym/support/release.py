"""The installed version."""

import importlib.metadata


def this_release() -> str:
    return importlib.metadata.version("neurosym-modules")
