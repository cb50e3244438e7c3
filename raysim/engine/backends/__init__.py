"""Where chunks run: in this process, or on Ray."""
