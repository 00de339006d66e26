"""Everything that knows Redis.

The truth, on the main Redis, is what users sent, and must never be lost. Derived values, in the
cache, can be made again from it.
"""
