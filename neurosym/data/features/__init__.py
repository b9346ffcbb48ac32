"""Precomputed image features: the store, and the files that it is made from."""
