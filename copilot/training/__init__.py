"""Trains the message tagger: `python -m copilot.training`. Needs the `train` extra."""
