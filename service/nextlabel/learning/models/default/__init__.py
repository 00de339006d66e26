"""The `default` preset: ridge regression on several views of a text, then self-training."""
