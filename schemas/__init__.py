"""The shapes of events, readings and profiles. No logic and no I/O."""
