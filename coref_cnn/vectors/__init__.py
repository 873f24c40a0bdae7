"""Frozen word vectors: the table that a model carries, and the ways to make one."""
