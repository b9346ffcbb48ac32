"""The built-in ways of learning."""
