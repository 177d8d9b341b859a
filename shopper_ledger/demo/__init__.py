"""The whole pipeline on services of its own, with a sample history."""
