"""What can be done only because a node copies, or opposes, a single neighbour."""
