"""The Synthetic Visual Reasoning Test: two-class problems about random closed outlines."""
