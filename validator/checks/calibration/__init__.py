"""Checks of how close the PDs are to default rates."""
