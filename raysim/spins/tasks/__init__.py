"""One module for each task that the antivoter and voter models share."""
