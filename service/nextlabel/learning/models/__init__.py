"""Learning from labels, and predicting."""
