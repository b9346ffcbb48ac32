"""Everything put together: registries, composing, training, and loaded models."""
