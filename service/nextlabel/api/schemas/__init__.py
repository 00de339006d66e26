"""Schemas and fields that several routes share."""
