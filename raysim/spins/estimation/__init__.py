"""Behind `estimate`: from chains to tallies, to a law of W, to its error bars."""
