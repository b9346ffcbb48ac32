"""Module kinds and visual encoders, in plain torch."""
