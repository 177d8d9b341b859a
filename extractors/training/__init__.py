"""Fit the compact reader: examples from templates, real queries and a shop's own sessions."""
