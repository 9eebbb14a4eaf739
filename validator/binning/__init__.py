"""Cutting columns into bins and scores into grades, and the count tables on them."""
