"""Encoders, towers and heads."""
