"""Checks of the data and its samples."""
