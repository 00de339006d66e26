"""Building the index of a corpus, and keeping it current."""
