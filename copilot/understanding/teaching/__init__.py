"""The lessons from which the compact encoder learns what a turn of a conversation does."""
