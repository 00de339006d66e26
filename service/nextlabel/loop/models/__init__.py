"""A corpus's current model, and its predictions."""
