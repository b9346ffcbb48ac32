"""A `Model`, how it is built and stored, and everything that can be plugged into one."""
