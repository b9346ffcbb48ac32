"""CLEVR (Johnson et al. 2017), with CoGenT and CLOSURE (Bahdanau et al. 2020)."""
