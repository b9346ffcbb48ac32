"""Typed programs, composed into neural module networks.

The public names are those of ``__init__.pyi``. Each is imported on first use, so that work which
needs no torch starts without it.
"""

import logging

import lazy_loader

# Without a handler, Python would print warnings for a program that has not configured logging.
logging.getLogger(__name__).addHandler(logging.NullHandler())

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
