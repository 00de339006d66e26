"""What filters cost, and whether the audit holds under them."""
