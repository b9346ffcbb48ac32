"""Photographs: what pretrained open-vocabulary models see, and what words mean in them."""
