"""What a conversation has established so far."""
