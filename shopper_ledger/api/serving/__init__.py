"""What `serve` runs: its processes, and their metrics as one."""
