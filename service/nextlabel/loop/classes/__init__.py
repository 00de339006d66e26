"""A corpus's classes: their names, changes to them, and the rules between them."""
