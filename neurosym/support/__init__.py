"""Errors, registries and file handling that every layer uses."""
