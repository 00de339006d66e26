"""Evidence for stopping that needs no audit."""
