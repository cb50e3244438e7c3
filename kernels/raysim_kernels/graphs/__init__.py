"""Graphs as kernels see them."""
