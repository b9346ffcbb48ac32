"""The module kinds that routines run on."""
