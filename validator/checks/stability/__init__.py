"""Checks that the population stays as it was."""
