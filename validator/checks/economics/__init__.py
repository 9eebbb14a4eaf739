"""Checks of what each model earns."""
