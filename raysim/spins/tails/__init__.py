"""Behind `tails`: particles that run forwards and backwards, and their estimates."""
