"""The one owner of words."""
