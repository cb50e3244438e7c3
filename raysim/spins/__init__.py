"""What the antivoter and voter models share: both colour each node 0 or 1 from a neighbour."""
