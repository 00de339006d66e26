"""Each module is one benchmark, and rewrites its own tables in docs/benchmarks/."""
