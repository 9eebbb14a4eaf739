"""Giving columns their roles: outcome, score, feature, date and the rest."""
