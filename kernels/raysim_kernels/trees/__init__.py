"""Kernels of spanning trees."""
