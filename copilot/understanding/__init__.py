"""Reads one message against the catalog."""
