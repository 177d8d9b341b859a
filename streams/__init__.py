"""The Faust app: its agents, dead letters and metrics."""
