"""Finding documents by their `meta` and their words.

`query` has what a caller asks for, and `catalogue` answers it. It keeps the documents in two forms
that are quick to test: a `column` for each field, and their `wording`.
"""
