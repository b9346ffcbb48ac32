"""From a finished trace to words, pictures and HTML. Nothing here runs a network."""
