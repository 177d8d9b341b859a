"""What the ledger may tell a search, to whom, and the record of it."""
