"""People's own questions about CLEVR's images, and the language that they need."""
