"""Module kinds, visual encoders and the question parser, in plain torch."""
