"""Everything that knows Redis. `Truth` must never be lost; `Derived` can be made again from it."""
