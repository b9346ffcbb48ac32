"""Runs programs on neural modules. It knows no dataset and no architecture."""
