"""Scores a reader on labelled histories, beside two weaker ways of using the same readings."""
