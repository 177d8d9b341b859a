"""Finds and orders products, and picks the question that would tell them apart."""
