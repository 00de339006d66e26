"""Whole projects through the service, for each goal."""
