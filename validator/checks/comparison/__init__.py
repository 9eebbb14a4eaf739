"""Checks of each challenger against the champion, on the same rows."""
