"""Turning text into tokens."""
