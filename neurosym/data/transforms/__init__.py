"""Augmentation: random changes to a training image that keep its label."""
