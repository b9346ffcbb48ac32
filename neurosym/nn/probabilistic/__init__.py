"""Module kinds for any language of sets, attributes and relations.

A set is a probability for each object, so every step can be read as it is. What words mean in an
image is left to the library's stem, which is a `Concepts`.
"""
