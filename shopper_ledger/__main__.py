"""`python -m shopper_ledger` is the `shopper-ledger` command."""

from shopper_ledger.cli import main

if __name__ == "__main__":
    main(prog_name="shopper-ledger")
