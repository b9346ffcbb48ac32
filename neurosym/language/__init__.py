"""Languages, programs and their symbolic execution. Nothing here imports torch."""
