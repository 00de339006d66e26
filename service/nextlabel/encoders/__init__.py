"""Models that turn a text into a sentence vector."""
