"""The built-in datasets. Each has its own readers, semantics and generator."""
