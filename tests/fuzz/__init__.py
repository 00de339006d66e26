"""Coverage-guided fuzzing of the parsers. See "Fuzzing" in docs/how-to/develop.md."""
