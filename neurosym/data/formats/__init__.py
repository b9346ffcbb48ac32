"""The file layouts that users bring, one in each file."""
