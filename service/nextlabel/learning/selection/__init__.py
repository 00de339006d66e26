"""Choosing what to ask about: documents, words, or the texts of a stream."""
