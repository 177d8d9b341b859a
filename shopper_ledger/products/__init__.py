"""A shop's file of products, in any format that we read, as the copilot's records."""
