"""Checks of the features one by one, and of the regression on them."""
