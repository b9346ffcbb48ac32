"""A ray caster for CLEVR-like images. Arrays of vectors are ``(3, ray)``."""
