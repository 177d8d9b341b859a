"""The ledger's rules, as pure functions of readings, commands and the clock. No I/O."""
