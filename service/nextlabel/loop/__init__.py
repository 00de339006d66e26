"""The use cases: register text, take labels, select and predict. Nothing here knows HTTP."""
