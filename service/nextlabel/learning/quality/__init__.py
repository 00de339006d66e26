"""Measuring models, labels and annotators."""
