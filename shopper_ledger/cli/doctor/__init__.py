"""The checks behind `shopper-ledger doctor`."""
