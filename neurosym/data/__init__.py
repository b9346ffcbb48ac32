"""Examples, the readers that stream them, and batching."""
