"""What is the voter model's own. The rest of its tasks are in `raysim.spins.tasks`."""
