"""Search that uses the memory."""
