"""Model validation dossiers from scored loans."""
