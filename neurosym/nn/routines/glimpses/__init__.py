"""Primitives that attend to one shape of a line drawing at a time, and relate those that they saw.

Places are in pixels, as x and then y.
"""
