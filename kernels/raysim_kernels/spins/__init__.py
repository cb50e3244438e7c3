"""Kernels of the antivoter and voter models."""
