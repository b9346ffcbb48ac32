"""Examples, the readers that stream them, and batching. It knows no dataset."""
