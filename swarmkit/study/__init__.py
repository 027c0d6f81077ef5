"""Repeated runs of optimizers on objectives, and their statistics."""
