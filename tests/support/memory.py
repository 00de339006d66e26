"""Measuring the memory that Python and NumPy allocate, which does not vary from run to run."""

import gc
import tracemalloc


def traced(work):
    """The result of `work`, the bytes that it leaves allocated, and the most that it ever had.

    The garbage collector is off, so that memory held by a reference cycle always counts.
    """
    gc.disable()
    tracemalloc.start()
    try:
        return work(), *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
