"""Choosing what to label next.

A batch is dealt in one direction, and each step is a module:

1. `candidates`: the documents that can be offered, less those that a filter withholds.
2. `claims`: second opinions and the audit (`auditing`), which have first call on a leased batch.
3. `choosing`: the strategy fills the rest.
4. `presenting`: the picks become a reply.

`selecting` takes steps 1, 3 and 4. `leasing` takes all four, and reserves the batch.
"""
