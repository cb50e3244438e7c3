"""What every other part uses: errors, seeds, parameters, tasks and the machine's resources."""
