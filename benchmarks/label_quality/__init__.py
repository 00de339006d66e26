"""Label quality. Wrong labels and annotators are simulated, from the corpora's own labels."""
