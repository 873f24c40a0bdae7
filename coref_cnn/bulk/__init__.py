"""Resolving many documents: in order, in parallel, and resumably."""
