"""One module for each group of routes: its schemas, then its views."""
