"""The `paper` preset: Wu and Ostendorf's maximum-entropy classifier and label propagation."""
