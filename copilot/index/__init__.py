"""The catalog in memory, and the terms under which it is searched."""
