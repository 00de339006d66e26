"""What is known of a corpus before any label: its vocabulary, features and graph."""
