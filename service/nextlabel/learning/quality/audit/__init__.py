"""Measuring a model by a random sample of labels."""
