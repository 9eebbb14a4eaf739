"""Checks of how well the models rank."""
