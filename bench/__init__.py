"""Benchmarks and the simulator. None of this is shipped."""
