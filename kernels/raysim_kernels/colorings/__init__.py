"""Kernels of proper colourings."""
