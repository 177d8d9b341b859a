"""Simulated shoppers for the copilot, and the benchmarks that they drive."""
