"""The kinds of review, each in a file of its own, and the parts of their conclusions."""
