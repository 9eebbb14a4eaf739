"""How often the validator is right, measured on synthetic loans whose truth is known."""
