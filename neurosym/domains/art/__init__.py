"""The Abstract Reasoning Tasks (Webb et al. 2021): rules over glyphs never seen in training."""
