"""Runs jobs in chunks, in this process or on Ray, and keeps their checkpoints. Knows no model."""
