"""Measuring people's labels: their agreement, their reliability and their likely errors."""
