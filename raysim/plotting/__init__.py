"""Figures: `raysim.plot`, and the pieces that every model draws with."""
