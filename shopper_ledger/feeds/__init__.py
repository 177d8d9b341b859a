"""A shop's records as they really are, in files and on topics, turned into events."""
