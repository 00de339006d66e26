"""Each module measures one table of docs/benchmarks/speed.md.

Its `measure` records the table's rows, and returns what is to be written under them.
"""
