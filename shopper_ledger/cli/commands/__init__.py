"""One module a command, each with a click command named `command`.

`dead_letters.py` is `shopper-ledger dead-letters`. `--help` imports them all, so a module
imports Faust, Kafka, Redis, llama.cpp and the like inside its function.
"""
