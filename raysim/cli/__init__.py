"""The command line. It holds no logic, and imports nothing heavy until a command runs."""

from raysim.cli.commands import main

__all__ = ["main"]
