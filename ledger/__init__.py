"""Sessions, merge rules, the quarantine and the Redis table."""
