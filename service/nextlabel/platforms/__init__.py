"""Bridges to labelling platforms. Each is a client of the platform's API, and of ours."""
