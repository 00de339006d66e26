"""What is stored of a corpus: its documents, labels and words, and its settings."""
