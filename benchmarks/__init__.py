"""Timings against the baselines. Run `python -m benchmarks`."""
