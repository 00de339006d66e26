"""The files that a corpus is exported as."""
