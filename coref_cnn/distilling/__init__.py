"""Distillation: a teacher labels plain text and hard cases made from it, and a student learns from the shards."""
