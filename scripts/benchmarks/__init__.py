"""The sections of benchmark.py. Each yields rows of (what, measured)."""
