"""Presets, and the experiments that are built from them."""
